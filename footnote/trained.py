"""Finds a trained model in the stage store, and the template to ask it with."""

import json
from pathlib import Path

from components.contract import UserError
from components.generators.generator import Generator
from components.generators.local import LocalModel
from components.stages.trained_format import accepts_format, read_training_record
from components.templates.template import Template
from components.utils.stage_record import (
    RECORD_FILE,
    CorruptEntryError,
    find_base_model,
    is_store_entry,
    read_record,
    read_verified_record,
)
from components.utils.trained_weights import has_trained_weights
from footnote.templates import AutoTemplate, read_exported_format
from runner.store import Store

TemplateChoice = Template | AutoTemplate


def find_trained_model(
    store: Store,
    key_or_path: str | Path | None,
    template: TemplateChoice | None = None,
    base: str | None = None,
) -> LocalModel:
    """Return the model at `key_or_path`, or for None the last one used that suits `template`.

    `base` replaces the recorded location of its base model.
    """
    if key_or_path is None:
        directory = _find_latest_directory(store, template)
    else:
        path = Path(key_or_path).expanduser()
        directory = path if path.is_dir() else store.get_directory(str(key_or_path))
        if not _is_training_entry(directory):
            raise UserError(
                f"'{key_or_path}' is not a training stage's key or directory. +exp=store lists "
                "the keys. For an exported model, use model=local model.name=DIRECTORY."
            )
    metadata = read_verified_record(directory, compare_digests=False).facts
    return LocalModel(
        name=base or find_base_model(directory, metadata),
        revision=None if base else metadata["revision"],
        chat_options=json.loads(metadata["chat_options"]),
        trained=directory,
    )


def select_template(model: Generator, choice: TemplateChoice) -> Template:
    """Return the template for `choice`. It is an error if `model` was trained on another."""
    format_name = read_model_format(model)
    if template := _match_template(choice, format_name):
        return template
    fix = "Set `template` to match." if isinstance(choice, Template) else "Choose another model."
    raise UserError(f"{describe_model(model)} was trained on the format '{format_name}'. {fix}")


def read_model_format(model: Generator) -> str | None:
    """Return the `format_name` that `model` was trained on, if it records one."""
    if record := read_training_record(model):
        return record.facts["format"]
    return read_exported_format(Path(model.name)) if isinstance(model, LocalModel) else None


def describe_model(model: Generator) -> str:
    """Name the model, and the stage and run that trained it."""
    directory = model.trained if isinstance(model, LocalModel) else None
    if record := read_training_record(model):
        return f"{model.name}, after {record.name} of '{record.facts['run']}', in {directory}"
    return f"{model.name}, as trained in {directory}" if directory else model.name


def _match_template(choice: TemplateChoice, format_name: str | None) -> Template | None:
    if isinstance(choice, AutoTemplate):
        return choice.create_template(format_name)
    return choice if accepts_format(choice, format_name) else None


def _is_training_entry(directory: Path) -> bool:
    """An entry that has lost its record or its weights counts, so that it is reported."""
    if has_trained_weights(directory):
        return is_store_entry(directory)
    try:
        return read_record(directory).is_training
    except CorruptEntryError:
        return False


def _get_last_use_time(directory: Path) -> int:
    record_path = directory / RECORD_FILE
    return (record_path if record_path.exists() else directory).stat().st_mtime_ns


def _find_latest_directory(store: Store, template: TemplateChoice | None) -> Path:
    """A corrupt record newer than the match is an error: skipping it would select an old model."""
    directories = list(filter(_is_training_entry, store.root.glob("done/*")))
    directories.sort(key=_get_last_use_time, reverse=True)
    other_formats = set()
    for directory in directories:
        format_name = read_record(directory).facts["format"]
        if template is None or _match_template(template, format_name):
            return directory
        other_formats.add(format_name)
    if other_formats:
        raise UserError(
            f"{store.root.parent} has no trained model for this template, only for: "
            f"{'; '.join(sorted(other_formats))}. Set `template` to match, or train a model."
        )
    raise UserError(
        f"{store.root.parent} has no trained model. Train one with +exp=sql_quickstart, or name "
        "one, such as model=smollm2_360m."
    )
