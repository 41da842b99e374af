"""Training one network, in a way that survives being stopped."""

import logging
from dataclasses import asdict
from pathlib import Path

import keras

from radioclf.errors import UsageError
from radioclf.files import replacing
from training.augment import Examples
from training.network import two_view_network
from training.recipe import Recipe

log = logging.getLogger(__name__)

CHECKPOINT_STEPS = 250


def fit(recipe: Recipe, held_out: int | None, folder: Path) -> keras.Model:
    """Train on every fold but `held_out`, going on from any checkpoint in `folder`."""
    _claim(folder, recipe)
    seed = 0 if held_out is None else held_out + 1
    keras.utils.set_random_seed(seed)
    network = _compiled(recipe)
    checkpoint = folder / "checkpoint.weights.h5"
    if checkpoint.exists():
        network.load_weights(checkpoint)

    for start in range(int(network.optimizer.iterations), recipe.steps, CHECKPOINT_STEPS):
        # Seeded by the step, so that a resumed run does not see its first examples again.
        batches = Examples(recipe, held_out, seed=(seed, start)).batches()
        steps = min(CHECKPOINT_STEPS, recipe.steps - start)
        loss = sum(network.train_on_batch(*next(batches)) for _ in range(steps)) / steps
        unfinished = checkpoint.with_name(f"unfinished.{checkpoint.name}")
        network.save_weights(unfinished)
        unfinished.replace(checkpoint)
        log.info("%s: step %d of %d, loss %.3f", folder.name, start + steps, recipe.steps, loss)
    return network


def optimizer(recipe: Recipe) -> keras.optimizers.Optimizer:
    warm_up = max(1, recipe.steps // 15)
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, recipe.steps - warm_up, warmup_target=recipe.learning_rate, warmup_steps=warm_up
    )
    return keras.optimizers.AdamW(rate, weight_decay=recipe.weight_decay)


def _compiled(recipe: Recipe) -> keras.Model:
    network = two_view_network(recipe.width, recipe.dropout)
    network.compile(
        optimizer(recipe),
        keras.losses.CategoricalCrossentropy(
            from_logits=True, label_smoothing=recipe.label_smoothing
        ),
    )
    network.optimizer.build(network.trainable_variables)
    return network


def _claim(folder: Path, recipe: Recipe) -> None:
    """Make sure that one recipe never continues another's checkpoint."""
    folder.mkdir(parents=True, exist_ok=True)
    path, text = folder / "recipe.txt", str(asdict(recipe))
    if path.exists() and path.read_text() != text:
        raise UsageError(f"{folder} was trained with another recipe: choose another folder")
    with replacing(path) as temporary:
        temporary.write_text(text)
