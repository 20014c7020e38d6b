"""What a topic's export is worth to a small neural language model.

One tiny GPT-2 is trained from scratch on equal numbers of tokens from three texts: the topic's export, a
random pick from the general text, and the topic's articles as stored. Each is scored on the topic's held-out
prose. It needs `torch` and `transformers`, which are not in the `bench` group.
"""

import tempfile
import time
from pathlib import Path
from statistics import fmean

import click
import torch
from datasets import concatenate_datasets, disable_progress_bars, load_dataset
from transformers import AutoModelForCausalLM, GPT2Config, GPT2Tokenizer, get_cosine_schedule_with_warmup

import rubrika
from benchmarks.measure import CORPORA, report

VOCABULARY, CONTEXT, BATCH, WIDTH, LAYERS = 2048, 64, 8, 64, 2
LEARNING_RATE = 3e-3
SEEDS = (0, 1, 2)


def blocks(tokenizer, dataset, tokens=None):
    """The first `tokens` of the articles, in rows of `CONTEXT`.

    Line ends and runs of spaces become one space, so that no text wins by its layout alone.
    """
    ids = []
    for batch in dataset.iter(50):
        texts = [" ".join(text.split()) + tokenizer.eos_token for text in batch["text"]]
        ids += (id_ for row in tokenizer(texts)["input_ids"] for id_ in row)
        if tokens and len(ids) >= tokens:
            break
    if tokens and len(ids) < tokens:
        raise click.UsageError(f"one text has only {len(ids):,} tokens; lower --tokens")
    return torch.tensor(ids[: (tokens or len(ids)) // CONTEXT * CONTEXT]).view(-1, CONTEXT)


def train(rows, seed):
    torch.manual_seed(seed)
    sizes = {
        "vocab_size": VOCABULARY,
        "n_positions": CONTEXT,
        "n_embd": WIDTH,
        "n_layer": LAYERS,
        "n_head": 2,
    }
    # One pass sees nothing twice, and needs no dropout.
    no_dropout = dict.fromkeys(("resid_pdrop", "embd_pdrop", "attn_pdrop"), 0.0)
    model = AutoModelForCausalLM.from_config(
        GPT2Config(**sizes, **no_dropout, bos_token_id=0, eos_token_id=0)
    )
    batches = rows[torch.randperm(len(rows))].split(BATCH)
    optimizer = torch.optim.AdamW(model.parameters(), LEARNING_RATE, fused=True)
    schedule = get_cosine_schedule_with_warmup(optimizer, len(batches) // 20, len(batches))
    for batch in batches:
        model(batch, labels=batch).loss.backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    return model.eval()


@torch.no_grad()
def loss(model, rows):
    return sum(model(batch, labels=batch).loss.item() * len(batch) for batch in rows.split(BATCH)) / len(rows)


@click.command()
@click.option("--corpus", default="ctdc", help="Its training file is imported.")
@click.option("--topic", default="efm")
@click.option("--tokens", default=400_000, help="The budget of each model.")
def main(corpus, topic, tokens):
    torch.set_num_threads(1)
    disable_progress_bars()
    with tempfile.TemporaryDirectory() as scratch:
        db, clean, stored = (Path(scratch, name) for name in ("rubrika.db", "clean", "stored"))
        rubrika.import_files(CORPORA / f"{corpus}.train.jsonl.gz", db=db)
        rubrika.export(clean, format="parquet", topics=[topic], db=db)
        rubrika.export(stored, format="parquet", topics=[topic], original=True, db=db)
        cache = {"cache_dir": Path(scratch, "cache")}
        own = load_dataset(str(clean), topic, **cache)
        texts = {
            "the topic's export": own["train"],
            "a random pick": load_dataset(str(clean), split="train", **cache),
            "the topic, uncleaned": load_dataset(str(stored), topic, split="train", **cache),
        }
        sample = [text for each in texts.values() for text in each.shuffle(seed=0).take(300)["text"]]
        tokenizer = GPT2Tokenizer().train_new_from_iterator(
            (" ".join(text.split()) for text in sample), VOCABULARY, show_progress=False
        )
        held_out = blocks(tokenizer, concatenate_datasets([own["dev"], own["test"]]))
        start, rows = time.process_time(), []
        for name, dataset in texts.items():
            models = (train(blocks(tokenizer, dataset.shuffle(seed=seed), tokens), seed) for seed in SEEDS)
            losses = [loss(model, held_out) for model in models]
            rows.append((name, *(f"{each:.3f}" for each in (*losses, fmean(losses)))))
    report(
        f"Nats a token on {held_out.numel():,} held-out tokens of {corpus} {topic}, after {tokens:,} tokens",
        ("trained on", *(f"seed {seed}" for seed in SEEDS), "mean"),
        rows,
    )
    print(f"\nTraining and scoring took {time.process_time() - start:.0f} CPU seconds.")


if __name__ == "__main__":
    main()
