"""Structured logs on standard error: JSON lines, or columns on a terminal."""

import logging
import sys

import structlog
from structlog.typing import EventDict, Processor

from interlock.model.visible import visible
from interlock.present.masking import mask


def configure(level: str) -> None:
    """Libraries' logs take the same road, so that they too are masked."""
    stamps: list[Processor] = [structlog.processors.add_log_level, structlog.processors.TimeStamper("iso")]
    renderer: Processor = structlog.processors.JSONRenderer()
    if sys.stderr.isatty():
        renderer = structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[structlog.stdlib.ExtraAdder(["cause"]), *stamps],
            processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, _sanitize, renderer],
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("interlock").setLevel(level.upper())
    structlog.configure(
        processors=[
            *stamps,
            structlog.processors.format_exc_info,
            structlog.stdlib.ProcessorFormatter.wrap_for_formatter,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.stdlib.LoggerFactory(),
    )


def _sanitize(logger: object, method: str, event: EventDict) -> EventDict:
    event = structlog.processors.format_exc_info(logger, method, event)
    return {
        key: visible(mask(value), keep="\n" if key == "exception" else "")
        if isinstance(value, str)
        else value
        for key, value in event.items()
    }
