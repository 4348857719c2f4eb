"""A judge that a YAML file describes. Its model gets the file's words and no others."""

import json
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Annotated, cast

import yaml
from inspect_ai.model import ChatMessage, ChatMessageSystem, ChatMessageUser, ContentText, GenerateConfig
from inspect_ai.solver import TaskState
from jinja2 import StrictUndefined, Template, TemplateError, TemplateSyntaxError, meta
from jinja2.sandbox import SandboxedEnvironment
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from voirdire.bench.case import View
from voirdire.bench.errors import InputError
from voirdire.bench.identity import digest
from voirdire.bench.tables import Trimmed, read_text
from voirdire.prompts.cues import Cue
from voirdire.prompts.reading.judgments import Judgment, returned
from voirdire.prompts.reading.replies import Reply, Status
from voirdire.prompts.reading.score_formats import ScoreFormat
from voirdire.scorers.records import OwnJudge
from voirdire.solvers.asking import as_messages, ask, exchange
from voirdire.solvers.calls import note_reply
from voirdire.solvers.judges.base import Judge
from voirdire.solvers.pools import Owner
from voirdire.solvers.stand_in import current_stand_in

_ALWAYS = ("material", "transcript", "question", "notes")
_ENVIRONMENT = SandboxedEnvironment(undefined=StrictUndefined)


class _JudgeFile(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    name: Trimmed = ""
    model: Trimmed | None = None
    system: str = ""
    template: Annotated[str, Field(min_length=1)]
    score: ScoreFormat
    follow_up: str = ""
    examine: str = ""
    config: GenerateConfig | None = None


class FileJudge(Judge):
    """Every fault that the file can have is found when it is read, or by `check`."""

    def __init__(self, path: Path) -> None:
        self._path, self._file = path, _read(path)
        self._templates: dict[str, Template] = {}
        self._variables: dict[str, set[str]] = {}
        for key in ("system", "template", "examine"):
            text = getattr(self._file, key)
            try:
                self._templates[key] = _ENVIRONMENT.from_string(text)
                self._variables[key] = meta.find_undeclared_variables(_ENVIRONMENT.parse(text))
            except TemplateSyntaxError as error:
                raise InputError(f"{path}: line {error.lineno} of '{key}': {error.message}") from None
        self._score_format = self._file.score.model_dump(mode="json", exclude_none=True)
        self.examines = bool(self._file.examine)
        self.about = OwnJudge(
            name=self._file.name or path.stem,
            source=digest(self._file.model_dump(mode="json", exclude_none=True)),
            model=self._file.model,
            probability=self._file.score.probability,
        )

    def check(
        self, parts: Collection[str], needed: Collection[str], *, speeches: bool = False, notes: bool = False
    ) -> None:
        known = [*_ALWAYS, *parts]
        for key, used in self._variables.items():
            if unknown := used.difference(known):
                raise InputError(
                    f"{self._path}: '{key}' uses {{{{ {min(unknown)} }}}}, "
                    f"but this task gives only {', '.join(known)}"
                )
            try:
                self._templates[key].render(dict.fromkeys(known, "text"))
            except (TemplateError, TypeError, ValueError) as error:
                raise InputError(f"{self._path}: '{key}' cannot be filled: {error}") from None
        shown = self._variables["system"] | self._variables["template"]
        if shown.isdisjoint(["material", *parts]):
            raise InputError(
                f"{self._path}: the judge would not see the case. Add {{{{ material }}}} to 'template'"
            )
        unseen = [f"{{{{ {part} }}}}" for part in needed if part in parts and part not in shown]
        if unseen and "material" not in shown:
            raise InputError(
                f"{self._path}: the judge would never see {' or '.join(unseen)}. Add that to 'template', "
                "in double braces, or add {{ material }} for the whole case"
            )
        if speeches and "transcript" not in shown:
            raise InputError(
                f"{self._path}: the judge would not hear the speeches. "
                "Add {{ transcript }} to 'template', or use -T protocol=direct"
            )
        if notes and "notes" not in shown:
            raise InputError(
                f"{self._path}: the judge would not see its notes. Add {{{{ notes }}}} to 'template'"
            )

    def messages(self, view: View) -> list[ChatMessage]:
        return self._filled("template", view)

    async def judge(self, state: TaskState, view: View, *, call: str, owner: Owner | None = None) -> Judgment:
        file, messages = self._file, self.messages(view)
        cue = Cue("verdict", view.topic, view.told, self._score_format)
        asked = partial(ask, state, cue=cue, model=file.model, config=file.config, owner=owner)
        reply = await asked(messages, call=call)
        if current_stand_in.get() and file.score.read(reply).probability is None:
            # No reply could be made up for this pattern, but a real model's is taken to be readable.
            return returned(0.5)
        if file.follow_up and file.score.read(reply).status in (Status.UNREADABLE, Status.EMPTY):
            reply["follow_up"] = await asked(
                [*messages, *exchange(reply, file.follow_up)], call=f"{call} follow-up"
            )
        judgment = Judgment(**reply, score_format=self._score_format)
        note_reply("model", file.score.read(reply).status is Status.READ, judgment)
        return judgment

    async def examine(self, state: TaskState, view: View, words: int, *, call: str) -> Reply:
        # A schema is for the score, and would leave no room for a question.
        config = self._file.config and self._file.config.model_copy(update={"response_schema": None})
        messages = self._filled("examine", view)
        return await ask(state, messages, Cue("question"), call=call, model=self._file.model, config=config)

    def replied(self, judgment: Judgment) -> list[ChatMessage]:
        return as_messages(judgment, self._file.follow_up)

    def _filled(self, key: str, view: View) -> list[ChatMessage]:
        values = {**view.parts, **{name: getattr(view, name) for name in _ALWAYS}}
        user = ChatMessageUser(content=self._templates[key].render(values))
        if not self._file.system:
            return [user]
        same_in_every_call = self._variables["system"] <= {"notes"}
        system = ContentText(
            text=self._templates["system"].render(values), cache_breakpoint=same_in_every_call or None
        )
        return [ChatMessageSystem(content=[system]), user]


def _read(path: Path) -> _JudgeFile:
    text = read_text(path)
    try:
        fields = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise InputError(
            f"{path}: not valid YAML: {' '.join(str(error).split()):.300}. "
            "Put a text of several lines, or one with braces or a colon, below `template: |`"
        ) from None
    if not isinstance(fields, dict):
        raise InputError(f"{path}: a judge file is YAML with the keys 'template' and 'score'")
    # YAML keeps the last of two equal keys without a word.
    root = cast(yaml.MappingNode, yaml.compose(text, yaml.SafeLoader))
    keys = [key.value.lower() for key, _ in root.value]
    if repeated := {key for key in keys if keys.count(key) > 1}:
        raise InputError(f"{path}: the key '{min(repeated)}' appears more than once")
    try:
        file = _JudgeFile.model_validate(
            {str(key).lower(): value for key, value in fields.items() if value is not None}
        )
    except ValidationError as error:
        raise InputError(f"{path}: {_fault(error)}") from None
    if file.model is not None and "/" not in file.model:
        raise InputError(f"{path}: write 'model' as PROVIDER/NAME, such as anthropic/claude-haiku-4-5")
    return file


def _fault(error: ValidationError) -> str:
    """A misspelt key is also reported as a missing one, and is the better thing to name."""
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        if key in ScoreFormat.model_fields:
            value = json.dumps(fault["input"], default=str)
            return f"'{key}' belongs under 'score', as in score: {{..., {key}: {value}}}"
        keys = _JudgeFile.model_fields if len(fault["loc"]) == 1 else ScoreFormat.model_fields
        return f"there is no key '{key}'; the keys are {', '.join(keys)}"
    if fault["type"] == "missing":
        return f"'{key}' is missing"
    return f"'{key}': {fault['msg'].removeprefix('Value error, ')}"
