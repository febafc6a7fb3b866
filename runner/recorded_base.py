"""Makes `+model.trained=DIR` select the base model that the weights in DIR were trained on."""

import json
from pathlib import Path

from omegaconf import DictConfig, OmegaConf

from components.utils.stage_record import find_base_model, is_store_entry, read_record
from runner.overrides import get_override_key


def apply_recorded_bases(config: DictConfig, overrides: list[str]) -> list[str]:
    """Update each section of `config` for which `overrides` set `trained` and choose no model.

    Return the names of the updated sections.
    """
    keys = {get_override_key(override).rpartition("@")[2] for override in overrides}
    sections = [key.removesuffix(".trained") for key in keys if key.endswith(".trained")]
    updated_sections = []
    for section in sections:
        has_name = OmegaConf.select(config, f"{section}.name") is not None
        is_chosen = has_name and keys & {section, f"{section}.name", f"{section}.revision"}
        directory = Path(str(OmegaConf.select(config, f"{section}.trained"))).expanduser()
        if is_chosen or not is_store_entry(directory):
            continue
        metadata = read_record(directory).facts
        if not {"model", "revision", "chat_options"} <= metadata.keys():  # it records no base
            continue
        values: dict[str, object] = {"revision": metadata["revision"]}
        base = find_base_model(directory, metadata)
        if base != OmegaConf.select(config, f"{section}.name"):
            values |= {"name": base, "parameters": None}
            updated_sections.append(section)
        if not any(key.startswith(f"{section}.chat_options") for key in keys):
            values["chat_options"] = json.loads(metadata["chat_options"])
        for name, value in values.items():
            OmegaConf.update(config, f"{section}.{name}", value, merge=False, force_add=True)
    return updated_sections
