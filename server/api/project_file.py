"""What commands do with a project that they only read. Each loads what it alone needs."""

from pathlib import Path
from typing import Any

from labelog.server.api.places import remember_export
from labelog.server.audit.blame import history
from labelog.server.audit.guarantees import verify_project
from labelog.server.handlers.owner import owner_name
from labelog.server.protocol.records import Progress, Written
from labelog.server.protocol.replies import Difference
from labelog.server.views.moments import state_at
from labelog.server.views.status import status, status_blocks
from labelog.store import copying
from labelog.store.reader import Reader, explain, is_project

__all__ = ["ProjectFile", "explain", "is_project", "status_blocks"]


class ProjectFile(Reader):
    history, verify, backup = history, verify_project, copying.backup

    def status(self) -> dict[str, Any]:
        return status(self.state(), self.remembered())

    def export(self, out: Path, progress: Progress, **plan: Any) -> Written:
        from labelog.server.transfer.exporting import ExportPlan, export_project

        written, state = export_project(self, out, ExportPlan(**plan), progress)
        remember_export(out, state.hash)
        return written

    def fork(self, out: Path, iteration: int, progress: Progress) -> None:
        copying.fork(self, out, iteration, owner_name(), progress)

    def replay(self, iteration: int | None) -> dict[str, Any]:
        from labelog.server.audit.rebuilding import replay_iteration

        return replay_iteration(self, self.state().iteration if iteration is None else iteration)

    def replay_all(self, progress: Progress) -> list[dict[str, Any]]:
        from labelog.server.audit.rebuilding import replay_all

        return list(replay_all(self, progress))

    def difference(self, before: int, after: int, limit: int) -> Difference:
        from labelog.server.audit.diff import difference

        return difference(self, before, after, limit)

    def agreement(self) -> list[dict[str, Any]]:
        from labelog.server.audit.votes import agreement_of

        state = self.state()
        return [agreement_of(state, question) for question in state.questions]

    def report(self, out: Path) -> None:
        from labelog.server.audit.report import render_report
        from labelog.server.formats.writing import open_output
        from labelog.server.trainer.charts import current_charts
        from labelog.store.protection import protected

        page = render_report(self, current_charts(self))
        with open_output(out, protected(self, self.state(), out)) as file:
            file.write(page.encode())

    def train(
        self, out: Path, iteration: int | None, model: str | None, progress: Progress, **how: Any
    ) -> tuple[dict[str, Any], str, list[str]]:
        """Gives the model's card, that card in words, and any notes."""
        from labelog.server.fitting.takeaway import FinalModels
        from labelog.server.model_file import describe_card

        whole = FinalModels(self, state_at(self, iteration)[0], progress, model)
        card = whole.save(out, iteration, **how)
        return card, describe_card(card), whole.notes
