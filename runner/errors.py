"""Converts expected failures to a message with the cause and the fix, safe to print and store."""

import errno
import re
import traceback
from collections.abc import Iterator, Sequence

from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from components.contract import UserError
from components.utils.credentials import redact_text
from components.utils.spelling import suggest_name
from components.utils.terminal import sanitize_terminal_text

DISK_FULL = (
    "The disk is full ({}). Free some space, for example with +exp=store store.prune_days=30, "
    "or move paths.store. The same command then resumes."
)
NOT_WRITABLE = (
    "A file or directory is not accessible ({}). Fix its permissions, or choose writable "
    "locations with hydra.run.dir, paths.store, paths.cache and mlflow.tracking_uri."
)
MESSAGES_BY_ERRNO = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), DISK_FULL),
    **dict.fromkeys((errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR), NOT_WRITABLE),
}
# torch, safetensors, SQLite and shutil.copytree report these failures only as text.
MESSAGES_BY_PATTERN = {
    r"^Config group override must be": "{}. To remove a group, write ~GROUP and not GROUP=null.",
    "No space left on device|quota exceeded|disk is full|File too large": DISK_FULL,
    "file write failed|unexpected pos|iostream error": DISK_FULL,  # from torch.save
    "Permission denied|Read-only file system|readonly database|unable to open database": (
        NOT_WRITABLE
    ),
    "database disk image is malformed": (
        "The MLflow database is corrupt ({}). Restore it, or set another mlflow.tracking_uri."
    ),
    "(CUDA|HIP|MPS backend|XPU) out of memory": (
        "The device is out of memory ({}). Lower micro_batch, model.batch_size or "
        "template.max_prompt_tokens. The same command then resumes."
    ),
    "logits are not finite": (
        "The model cannot generate ({}). Its training has diverged: lower the learning_rate."
    ),
}
MAX_CAUSE_LENGTH = 300


def sanitize_message(text: str) -> str:
    return sanitize_terminal_text(redact_text(text))


def format_error(error: BaseException) -> str:
    """Return the message of an expected `error`, or else its type and text."""
    message = describe_expected_error(error)
    return message or sanitize_message("".join(traceback.format_exception_only(error)).strip())


def describe_expected_error(error: BaseException, arguments: Sequence[str] = ()) -> str | None:
    """Return None if `error` is a bug, which needs its traceback."""
    if isinstance(error, UserError):
        return sanitize_message(str(error).strip())
    if isinstance(error, HydraException | OmegaConfBaseException):
        return sanitize_message(_describe_config_error(error, arguments))
    for cause in _iterate_causes(error):
        if template := _find_message_template(cause):
            text = " ".join(sanitize_message(str(cause)).split())
            return template.format(text[:MAX_CAUSE_LENGTH])
    return None


def _iterate_causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _find_message_template(error: BaseException) -> str | None:
    if isinstance(error, OSError) and error.errno in MESSAGES_BY_ERRNO:
        return MESSAGES_BY_ERRNO[error.errno]
    for pattern, template in MESSAGES_BY_PATTERN.items():
        if re.search(pattern, str(error)):
            return template
    if type(error).__module__.startswith("mlflow"):  # without importing MLflow
        return "An MLflow request failed ({}). Check mlflow.tracking_uri, and repeat the command."
    return None


def _describe_config_error(error: Exception, arguments: Sequence[str]) -> str:
    message = str(error).strip()
    if isinstance(error, MissingConfigException) and error.options and error.missing_cfg_file:
        group, _, name = error.missing_cfg_file.rpartition("/")
        return f"There is no {group} named '{name}'. {suggest_name(name, error.options)}"
    if isinstance(error, OverrideParseException):
        key, equals, _ = error.override.partition("=")
        if not equals:
            return f"'{key}' has no value. Write key=value, such as +exp=quickstart."
        return (
            f"Could not parse the override of '{key}'. Write key=value, and quote a value that "
            f"""has spaces, commas or brackets twice: "{key}='the value'"."""
        )
    if match := re.match(r"Could not override '([^']+)'", message):
        key = match[1]
        parent = getattr(error.__cause__, "parent_node", None)
        if key == "data.path":
            return "This data source has no `path`. Add data=tables, or data=file for questions."
        if isinstance(parent, DictConfig):
            unknown_name = str(getattr(error.__cause__, "key", key))
            return (
                f"'{key}' is not a setting of this experiment. "
                f"{suggest_name(unknown_name, parent.keys())} "
                "(To add a key that the config does not list, put a + before it.)"
            )
        if not any(re.match(r"\+?(exp|sweep)=", argument) for argument in arguments):
            return f"'{key}' needs an experiment: add +exp=NAME."
    return message.split("\nConfig search path:")[0].split("\n    full_key")[0].strip()
