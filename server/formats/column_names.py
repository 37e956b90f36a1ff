"""The headers that labelog knows, whatever their letter case, spacing, accents or language."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """What is left of a header when only its letters and digits count."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", name).casefold()) or name


def _keys(names: str) -> tuple[str, ...]:
    return tuple(key(name) for name in names.split())


# Best first.
TEXT = _keys(
    "text texto texte testo tekst teksti metin текст 文本 テキスト 本文 텍스트 نص "
    "sentence utterance message content body review comment tweet document query question "
    "frase oración mensaje contenido comentario phrase contenu commentaire satz nachricht inhalt "
    "kommentar messaggio mensagem bericht сообщение 内容 messages conversations"
)
TITLE = _keys(
    "title subject headline summary título titre titel titolo asunto objet betreff заголовок 标题"
)
ABSTRACT = _keys("abstract abstract_note resumen résumé resumo zusammenfassung аннотация 摘要")
BODY = (*ABSTRACT, *_keys("text body description selftext descripción beschreibung"), *TEXT)
DOI = _keys("doi doi_link")
YEAR = _keys("year publication_year pub_year publication_date date")
LABEL = _keys(
    "label labels etiqueta etiquetas étiquette étiquettes etikett etichetta etiket etykieta "
    "rótulo libellé метка 标签 ラベル 레이블"
)
ID = _keys("id identifier identificador identifiant kennung")
ITEM = _keys("item_id item task_id task")
ANNOTATOR = _keys("annotator annotator_id anotador annotateur worker worker_id rater")
DIALOGUE = _keys("dialogue dialog dialogue_id dialog_id conversation_id diálogo")
TIME = _keys("created_at timestamp created sent_at datetime time date")
INCLUDED = _keys("included label_included final_included included_final asreview_label")
LIKELY_LABEL = INCLUDED + _keys(
    "category class intent target sentiment topic tag tags categoría catégorie kategorie clase "
    "classe klasse annotation decision consensus cats"
)
KNOWN = frozenset((*TEXT, *TITLE, *ABSTRACT, *LABEL, *ID))


def find(columns: Iterable[str], keys: Iterable[str]) -> str | None:
    """The column that goes by the best of these keys."""
    by_key = {key(column): column for column in reversed(list(columns))}
    return next((by_key[wanted] for wanted in keys if wanted in by_key), None)


def find_ending(columns: Iterable[str], keys: tuple[str, ...]) -> str | None:
    """Also by the last of two words, as in "Article Title", `review_body` and `inputs.text`."""
    words = {name: re.split("[ _]", name.rpartition(".")[2]) for name in columns}
    short = [name for name in words if len(words[name]) <= 2]
    by_key = {key(words[name][-1]): name for name in reversed(short)}
    return find(words, keys) or next((by_key[each] for each in keys if each in by_key), None)


def source_column(question: str) -> str:
    return f"{question}_source"


def model_column(question: str) -> str:
    return f"{question}_by_model"


def confidence_column(question: str) -> str:
    return "confidence" if question == "label" else f"{question}_confidence"


def listed(names: Iterable[str], most: int = 12) -> str:
    names = [repr(name[:40]) for name in names]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
