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
    "kommentar messaggio mensagem bericht сообщение 内容"
)
LABEL = _keys(
    "label labels etiqueta etiquetas étiquette étiquettes etikett etichetta etiket etykieta "
    "rótulo libellé метка 标签 ラベル 레이블"
)
ID = _keys("id identifier identificador identifiant kennung")
ITEM = _keys("item_id item task_id task")
ANNOTATOR = _keys("annotator annotator_id anotador annotateur worker worker_id rater")
DIALOGUE = _keys("dialogue dialog dialogue_id dialog_id conversation_id diálogo")
LIKELY_LABEL = _keys(
    "category class intent target sentiment topic tag tags categoría catégorie kategorie clase "
    "classe klasse"
)
TITLE = _keys(
    "title article_title document_title primary_title subject headline summary título titre "
    "titel titolo asunto objet betreff заголовок 标题 TI T1"
)
ABSTRACT = _keys("abstract abstract_note notes_abstract resumen résumé resumo 摘要 AB N2")
DOI = _keys("doi doi_link DI DO")
YEAR = _keys("year publication_year pub_year PY Y1 DP publication_date date")


def find(columns: Iterable[str], keys: Iterable[str]) -> str | None:
    """The column that goes by the best of these keys."""
    by_key = {key(column): column for column in reversed(list(columns))}
    return next((by_key[wanted] for wanted in keys if wanted in by_key), None)


@lru_cache(maxsize=64)
def is_of_papers(columns: tuple[str, ...]) -> bool:
    return bool(find(columns, (*ABSTRACT[:-2], *DOI[:-2])) or {"TI", "AB"} <= {*columns})


def suggests_text(name: str) -> bool:
    """For headers such as "Customer message" and "review_body"."""
    words = re.split(r"[ _]", name)
    return len(words) <= 2 and words[-1].isalpha() and key(words[-1]) in TEXT


def source_column(question: str) -> str:
    return f"{question}_source"


def confidence_column(question: str) -> str:
    return "confidence" if question == "label" else f"{question}_confidence"


def listed(names: Iterable[str], most: int = 12) -> str:
    names = [repr(name[:40]) for name in names]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
