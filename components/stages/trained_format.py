"""Checks that trained weights are prompted in the format that they were trained on."""

from components.contract import UserError
from components.generators.generator import Generator
from components.generators.local import LocalModel
from components.templates.template import Template
from components.utils.stage_record import StageRecord, is_store_entry, read_record


def read_training_record(model: Generator) -> StageRecord | None:
    """Weights that were copied out of a store may have no record."""
    if isinstance(model, LocalModel) and model.trained and is_store_entry(model.trained):
        return read_record(model.trained)
    return None


def accepts_format(template: Template, format_name: str | None) -> bool:
    """A subclass accepts the format of its base classes too, and None is an unknown format."""
    base_names = [base.__name__.lower() for base in type(template).__mro__[1:]]
    return format_name in (None, template.format_name, *base_names)


def require_trained_format(model: Generator, template: Template) -> None:
    record = read_training_record(model)
    if record and not accepts_format(template, record.facts.get("format")):
        raise UserError(
            f"The weights of {record.name} ({record.key}) were trained on the format "
            f"'{record.facts['format']}', but the template's is '{template.format_name}'. "
            "Set `template` to match."
        )
