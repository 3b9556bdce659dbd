"""Training settings, read from a TOML recipe and validated."""

import tomllib
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, TypeAdapter, ValidationError

from puncshell.errors import PuncshellError
from puncshell.models.config import ModelConfig
from puncshell.punctuation.marks import parse_marks

_MAX_NUMBER = 1 << 32
NonNegativeInt = Annotated[int, Field(ge=0, lt=_MAX_NUMBER)]
PositiveInt = Annotated[int, Field(gt=0, lt=_MAX_NUMBER)]
NonNegativeFloat = Annotated[float, Field(ge=0, lt=_MAX_NUMBER)]
PositiveFloat = Annotated[float, Field(gt=0, lt=_MAX_NUMBER)]
Fraction = Annotated[float, Field(ge=0, le=1)]
PositiveFraction = Annotated[float, Field(gt=0, le=1)]
Language = Annotated[str, Field(pattern="^[a-z]{2,3}$", description="an ISO 639 code such as 'de'")]

_ENCODER_SETTINGS = {"whole_words", "keep_heads", "keep_units", "activation"}
"""Settings that change the encoder itself."""
_BOUNDS = {
    "exclusiveMinimum": "greater than",
    "minimum": "at least",
    "exclusiveMaximum": "less than",
    "maximum": "at most",
}
_TYPE_NAMES = {
    "integer": "an integer",
    "number": "a number",
    "boolean": "true or false",
    "string": "a string",
    "array": "a list of strings",
}


@dataclass(frozen=True)
class Recipe:
    """The settings in docs/recipe-keys.md. None selects the base's value or a computed default."""

    task: Literal["punctuate", "shellnouns"] = "punctuate"
    base: str = "fast"
    revision: str | None = None
    marks: str | None = None
    language: Language | None = None
    window: Annotated[int, Field(ge=16, lt=_MAX_NUMBER)] | None = None
    layers: PositiveInt | None = None
    lstm: NonNegativeInt | None = None
    word_vectors: bool | None = None
    crf: bool | None = None
    piece_labels: bool | None = None
    guess_case: bool | None = None
    embedding_bits: Literal[4, 8] | None = None
    activation: str | None = None
    learn_spellings: bool = True
    whole_words: NonNegativeInt = 0
    case_weight: NonNegativeFloat = 0.5
    pos_weight: NonNegativeFloat = 0.1
    frozen: bool = False
    lora_rank: NonNegativeInt | None = None
    lora_first_layer: NonNegativeInt = 0
    int8_base: bool = False

    epochs: PositiveFloat | None = None
    learning_rate: PositiveFloat | None = None
    batch_tokens: PositiveInt = 1024
    warmup: Fraction = 0.05
    decay: PositiveFraction | None = None
    decay_steps: PositiveInt = 2000
    weight_decay: NonNegativeFloat = 0.01
    muon: bool = False
    beta2: Annotated[float, Field(gt=0, lt=1)] = 0.98
    clip: PositiveFloat = 1.0
    dropout: Fraction = 0.0
    seed: NonNegativeInt = 0

    mix: dict[str, PositiveFloat] = field(default_factory=dict)
    final_mix: dict[str, PositiveFloat] = field(default_factory=dict)
    short_texts: Fraction = 0.15
    sentence_starts: bool = False
    noise: Fraction = 0.0
    fillers: list[str] = field(default_factory=list)
    spoken_forms: Fraction = 0.0

    teacher: str | None = None
    teacher_weight: Fraction = 0.75
    teacher_files: list[str] = field(default_factory=list)
    keep_heads: PositiveFraction = 1.0
    keep_units: PositiveFraction = 1.0

    checks: NonNegativeInt = 4
    dev_words: PositiveInt | None = None
    calibrate: bool = False
    base_weight: Annotated[float, Field(ge=0, lt=1)] = 0.0
    bias_offset: Annotated[float, Field(ge=-10, le=10)] = 0.0
    notes: str = ""

    @property
    def prunes(self) -> bool:
        """Whether training removes attention heads or feed-forward units."""
        return min(self.keep_heads, self.keep_units) < 1

    def get_overrides(self) -> dict[str, Any]:
        """Return the settings that differ from the defaults, by name."""
        defaults = asdict(Recipe())
        return {name: value for name, value in asdict(self).items() if value != defaults[name]}

    def resolve_lora_rank(self, base: ModelConfig | None) -> Self:
        """Return this recipe, with the rank of `base` if that is an adapter for several languages.

        `base` is None for a transformers encoder. A given `lora_rank`, or a setting that an adapter
        cannot have, takes precedence.
        """
        if base is None or not base.adapter or len(base.languages or ()) < 2:
            return self
        needs_whole_model = (
            self.frozen
            or self.base_weight
            or self.get_overrides().keys() & _ENCODER_SETTINGS
            or self.layers not in {None, base.adapter.get("layers")}
        )
        if self.lora_rank is not None or needs_whole_model:
            return self
        return replace(self, lora_rank=base.adapter["rank"])

    @classmethod
    def read(cls, path: Path | None, **overrides: Any) -> Self:
        """Return the recipe in the TOML file `path`, with the `overrides` that are not None.

        Raises `PuncshellError` for an unknown key, a value out of range, or conflicting settings.
        """
        try:
            settings = tomllib.loads(path.read_text("utf-8-sig")) if path else {}
        except ValueError as error:
            raise PuncshellError(f"{path}: {error}; a recipe is a UTF-8 TOML file") from error
        settings |= {name: value for name, value in overrides.items() if value is not None}
        types: dict[str, Any] = {setting.name: setting.type for setting in fields(cls)}
        for name, value in settings.items():
            if name not in types:
                raise PuncshellError(f"{path}: unknown setting '{name}'; use {', '.join(types)}")
            _validate_setting(name, value, TypeAdapter(types[name]))
        # The values stay as written. Coercing 2 to 2.0 would change an interrupted run's signature.
        recipe = cls(**settings)
        recipe._check_conflicts()
        return recipe

    def _check_conflicts(self) -> None:
        if self.marks and self.task == "punctuate":
            parse_marks(self.marks)
        if self.teacher_files and not (self.teacher and self.task == "punctuate"):
            raise PuncshellError("teacher_files is for punctuation with a `teacher`; drop it")
        if self.lora_rank and self.frozen:
            raise PuncshellError(
                "frozen conflicts with lora_rank, which freezes the encoder itself"
            )
        if self.piece_labels and self.crf is False:
            raise PuncshellError(
                "piece_labels is for a CRF; set crf = true, or piece_labels = false"
            )
        if self.spoken_forms and (self.task != "punctuate" or self.language not in {None, "en"}):
            raise PuncshellError("spoken_forms is for English punctuation; drop it")
        if self.base_weight and (self.lora_rank or self.prunes):
            raise PuncshellError("base_weight conflicts with LoRA and with pruning; drop it")
        changed = self.get_overrides().keys() & _ENCODER_SETTINGS
        if changed and (self.lora_rank or self.frozen):
            names = ", ".join(sorted(changed))
            raise PuncshellError(f"lora_rank and frozen leave the encoder as it is; drop {names}")


def _validate_setting(name: str, value: object, adapter: TypeAdapter[Any]) -> None:
    try:
        adapter.validate_python(value, strict=True)
    except ValidationError as error:
        expected = _describe_schema(adapter.json_schema(), error.errors()[0]["type"])
        raise PuncshellError(f"{name} must be {expected}; got {value!r}") from None


def _describe_schema(schema: dict[str, Any], error_type: str) -> str:
    """Describe the allowed values. pydantic's own message names only the bound that failed."""
    schema = schema.get("anyOf", [schema])[0]  # The other alternative is None.
    if "description" in schema:
        return str(schema["description"])
    if "enum" in schema:
        return " or ".join(map(repr, schema["enum"]))
    if schema["type"] == "object":
        values = _describe_schema(schema["additionalProperties"], error_type)
        return f"a table whose values are each {values}"
    bounds = " and ".join(
        f"{phrase} {int(schema[key])}"
        for key, phrase in _BOUNDS.items()
        if key in schema and (schema[key] != _MAX_NUMBER or error_type == "less_than")
    )
    if error_type.startswith(("greater_than", "less_than")):
        return bounds
    return " that is ".join(filter(None, (_TYPE_NAMES[schema["type"]], bounds)))
