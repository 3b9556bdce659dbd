"""Trains a model from data files and a recipe, and saves it."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path

from tokenizers import Tokenizer
from torch import Tensor

from puncshell.datasets.files import TrainingFiles
from puncshell.errors import PuncshellError
from puncshell.evaluation.metrics import MetricAccumulator
from puncshell.inference.engine import Engine
from puncshell.inference.torch_backend import TorchBackend, find_gpu_device, require_device
from puncshell.inference.viterbi import Transitions
from puncshell.inference.windows import make_subword_encoder
from puncshell.models.config import ModelConfig
from puncshell.models.resolver import find_model_directory, resolve_model
from puncshell.models.serialization import save_model
from puncshell.models.tagger import Tagger, get_trainable_weights
from puncshell.training.allocator import retain_freed_memory
from puncshell.training.base_checks import check_base
from puncshell.training.batches import BatchDataset, DataSource, check_source_names
from puncshell.training.callback import TrainingCallback
from puncshell.training.distillation import SoftLabelProvider, Teacher
from puncshell.training.distributed import IS_MAIN_PROCESS, RANK, open_process_group
from puncshell.training.errors import report_memory_errors, report_write_errors
from puncshell.training.initialization import (
    build_tagger,
    can_reuse_heads,
    resolve_base_directory,
)
from puncshell.training.loop import (
    TrainingJob,
    compute_selection_score,
    run_training_loop,
)
from puncshell.training.model_card import write_card
from puncshell.training.recipe import Recipe
from puncshell.training.run_directory import RunDirectory
from puncshell.training.tasks.base import Task
from puncshell.training.tasks.punctuation.task import PunctuationTask
from puncshell.training.tasks.shellnouns import ShellNounTask

CALIBRATION_STEP = 0.2
MIN_CALIBRATION_GAIN = 0.02


def train_model(
    data: TrainingFiles,
    recipe: Recipe,
    run_directory: RunDirectory,
    device: str,
    callback: TrainingCallback,
) -> MetricAccumulator | None:
    """Train on `data` with `recipe`, and commit the model to the locked `run_directory`.

    Returns the validation metrics, or None outside the main process. Raises `PuncshellError` for
    unusable data or settings, divergence, a failed write or exhausted memory.
    """
    device = (find_gpu_device() or "cpu") if device == "auto" else device
    require_device(device)
    base_directory = find_model_directory(recipe.base, recipe.task, recipe.revision)
    recipe = recipe.resolve_lora_rank(ModelConfig.read(base_directory) if base_directory else None)
    with report_memory_errors(device):
        with open_process_group(device):
            job, tokenizer, task = _prepare_job(
                data, recipe, base_directory, run_directory, device, callback
            )
            base_weights = _copy_trainable_weights(job.tagger) if recipe.base_weight else {}
            if device == "cpu":
                retain_freed_memory()
            run_training_loop(job, callback)
        if not IS_MAIN_PROCESS:
            return None
        metrics = _finalize_weights(job, base_weights)
        with report_write_errors(run_directory.output_directory):
            save_model(job.tagger, tokenizer, run_directory.staging_directory)
            parents = base_directory, job.teacher.directory if job.teacher else None
            write_card(
                run_directory.staging_directory, job.recipe, task, metrics, filter(None, parents)
            )
            run_directory.commit_model()
    return metrics


def _copy_trainable_weights(tagger: Tagger) -> dict[str, Tensor]:
    weights = get_trainable_weights(tagger)
    return {name: weight.detach().to("cpu", copy=True) for name, weight in weights.items()}


def _finalize_weights(job: TrainingJob, base_weights: dict[str, Tensor]) -> MetricAccumulator:
    """Apply `calibrate`, `base_weight` and `bias_offset` in that order; return the metrics."""
    tagger, recipe = job.tagger, job.recipe
    if recipe.calibrate:
        metrics = calibrate_bias(tagger, job.evaluate_model)
        if not (recipe.base_weight or recipe.bias_offset):
            return metrics
    weights = get_trainable_weights(tagger)
    for name, base_weight in base_weights.items():
        weights[name].detach().lerp_(base_weight.to(weights[name].device), recipe.base_weight)
    tagger.heads.bias.detach()[0] += recipe.bias_offset
    return job.evaluate_model()


def _prepare_job(
    data: TrainingFiles,
    recipe: Recipe,
    base_directory: Path | None,
    run_directory: RunDirectory,
    device: str,
    callback: TrainingCallback,
) -> tuple[TrainingJob, Tokenizer, Task]:
    """Read the data and build the tagger. `base_directory` is None for a transformers base."""
    directory = base_directory and resolve_base_directory(base_directory, recipe)
    base = ModelConfig.read(directory) if directory else None
    _check_recipe(recipe, base, data)
    uses_int8_base = recipe.int8_base and device == "cpu"
    if uses_int8_base:
        from puncshell.training import int8_base

        int8_base.require_int8_operator()
    recipe = replace(recipe, language=recipe.language or (base.language if base else None))
    is_trained = base is not None and base.task == recipe.task and can_reuse_heads(base, recipe)
    if recipe.base_weight and not is_trained:
        raise PuncshellError(f"base_weight needs a base whose heads are kept; got {recipe.base}")
    if base and not is_trained:
        # A second head would be randomly initialised, and the data may have no labels to train it.
        base = replace(base, heads=dict(islice(base.heads.items(), 1)))
    task_class = PunctuationTask if recipe.task == "punctuate" else ShellNounTask
    task: Task = task_class(data, recipe, base, run_directory.state_directory / f"corpus-{RANK}")
    tagger, tokenizer = build_tagger(recipe, task, directory)
    if uses_int8_base:
        int8_base.quantize_frozen_layers(tagger)
    step_count = _compute_step_count(recipe, task)
    encode_word = make_subword_encoder(tokenizer, tagger.config.guess_case)
    sample_examples = task.make_sampler(tagger.config, encode_word, step_count)
    teacher: SoftLabelProvider | None = None
    if recipe.teacher:
        teacher = Teacher(recipe.teacher, tagger.config, device)
        if recipe.teacher_files and isinstance(task, PunctuationTask):
            teacher = task.make_soft_label_cache(teacher, run_directory.get_soft_label_path(RANK))
            teacher.fill_cache(callback.on_label_progress)

    def evaluate_model() -> MetricAccumulator:
        return task.evaluate_engine(_make_engine(tagger, tokenizer))

    job = TrainingJob(
        tagger=tagger.to(device),
        teacher=teacher,
        batches=BatchDataset(
            sample_examples, recipe.seed, teacher.prepare_batch if teacher else None
        ),
        head_weights=task.head_weights,
        recipe=recipe,
        step_count=step_count,
        learning_rate=recipe.learning_rate or _choose_learning_rate(recipe, tagger),
        evaluate_model=evaluate_model,
        state_directory=run_directory.state_directory,
        is_trained=is_trained,
    )
    return job, tokenizer, task


def _check_recipe(recipe: Recipe, base: ModelConfig | None, data: TrainingFiles) -> None:
    check_base(recipe, base)
    names = *recipe.mix, *recipe.final_mix, *recipe.teacher_files
    check_source_names(names, (DataSource(path, 0, 0) for path in data.files))
    if recipe.teacher:
        # An unknown teacher fails before the data is read.
        resolve_model(recipe.teacher, recipe.task)


def _compute_step_count(recipe: Recipe, task: Task) -> int:
    """Return the step count. The default is 4 epochs, falling to 1 at a million words."""
    epochs = recipe.epochs or min(max(1e6 / task.word_count, 1), 4)
    return math.ceil(epochs * task.word_count * task.tokens_per_word / recipe.batch_tokens)


def _choose_learning_rate(recipe: Recipe, tagger: Tagger) -> float:
    """Return the default peak rate, which without LoRA is inverse to the encoder's width."""
    return 4e-4 if recipe.lora_rank else 0.04 / int(tagger.encoder.config.hidden_size)


def _make_engine(tagger: Tagger, tokenizer: Tokenizer) -> Engine:
    crf = None
    if tagger.crf is not None:
        weights = tagger.crf.state_dict()
        crf = Transitions(*(weights[name].cpu().numpy() for name in Transitions._fields))
    backend = TorchBackend(tagger.eval(), None if tagger.heads.weight.is_cuda else 16)
    return Engine(tagger.config, tokenizer, backend, crf)


def calibrate_bias(
    tagger: Tagger, evaluate_model: Callable[[], MetricAccumulator]
) -> MetricAccumulator:
    """Lower the bias of label 0 while the validation score improves, and return the metrics.

    The argmax predicts label 0 (no mark, or no shell noun) more often than is best for F1.
    """
    bias = tagger.heads.bias.detach()
    best_metrics = evaluate_model()
    while True:
        bias[0] -= CALIBRATION_STEP
        metrics = evaluate_model()
        if (
            compute_selection_score(metrics)
            < compute_selection_score(best_metrics) + MIN_CALIBRATION_GAIN
        ):
            bias[0] += CALIBRATION_STEP
            return best_metrics
        best_metrics = metrics
