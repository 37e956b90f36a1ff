"""A model to take away: one file that loads without its project and runs no code."""

from labelog.server.model_file.families import saved_form
from labelog.server.model_file.loaded import LoadedModel, answers_from, load_model
from labelog.server.model_file.model_card import describe_card
from labelog.server.model_file.saving import save_model

__all__ = ["LoadedModel", "answers_from", "describe_card", "load_model", "save_model", "saved_form"]
