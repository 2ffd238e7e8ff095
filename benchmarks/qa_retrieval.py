"""How often the right Q&A entry is retrieved for a real customer's question.

    python -m benchmarks.qa_retrieval FOLDER [--embeddings URL]

FOLDER holds BANKING77's train.csv and test.csv, and URL is what `embedding_server.py` prints.
Each intent is one entry, worded as its first training questions. Every test question is then asked.
"""

import argparse
import csv
import math
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

import httpx2

from agents.guidance.retrieval import RETRIEVED, Index, phrasings
from agents.guidance.shapes import QA
from agents.guidance.vectors import Vectors
from agents.similarity import as_bytes

Labelled = list[tuple[str, str]]
Rank = Callable[[str], Sequence[int]]


def read(path: Path) -> Labelled:
    with path.open(newline="", encoding="utf-8") as file:
        return [(row["text"].strip(), row["category"]) for row in csv.DictReader(file)]


def entries_of(train: Labelled, count: int) -> dict[str, QA]:
    """The set has no answers, so only the questions can be matched."""
    asked = defaultdict(list)
    for text, intent in train:
        asked[intent].append(text)
    return {
        intent: QA(artifact_key=str(n), question=texts[0], variants=texts[1:count], answer="-")
        for n, (intent, texts) in enumerate(asked.items())
    }


def plain_bm25(entries: Sequence[QA]) -> Rank:
    """Lower-case words, k1 = 1.2 and b = 0.75, with all of an entry's phrasings as one text."""
    texts = [Counter(re.findall(r"\w+", " ".join(phrasings(each)).lower())) for each in entries]
    usual = sum(text.total() for text in texts) / len(texts)
    having = Counter(word for text in texts for word in text)
    rarity = {w: math.log(1 + (len(texts) - n + 0.5) / (n + 0.5)) for w, n in having.items()}

    def rank(query: str) -> list[int]:
        words = set(re.findall(r"\w+", query.lower()))
        scores = []
        for text in texts:
            damping = 1.2 * (0.25 + 0.75 * text.total() / usual)
            shared = sorted(words & text.keys())
            scores.append(sum(rarity[w] * text[w] / (text[w] + damping) for w in shared))
        return sorted(range(len(texts)), key=lambda at: -scores[at])

    return rank


def embed_all(url: str, texts: list[str]) -> dict[str, list[float]]:
    vectors = {}
    with httpx2.Client(timeout=300) as http:
        for start in range(0, len(texts), 64):
            batch = texts[start : start + 64]
            reply = http.post(f"{url}/embeddings", json={"input": batch}).raise_for_status()
            vectors |= {batch[each["index"]]: each["embedding"] for each in reply.json()["data"]}
    return vectors


def measure(known: dict[str, QA], test: Labelled, embedded: dict[str, list[float]]) -> None:
    intents, entries = list(known), list(known.values())
    index = Index(entries)
    methods: dict[str, Rank] = {
        "plain BM25": plain_bm25(entries),
        "Sayso, words": lambda query: index.best(query, RETRIEVED),
    }
    if embedded:
        vectors = Vectors([as_bytes([embedded[t] for t in phrasings(each)]) for each in entries])
        methods["Sayso, words and embeddings"] = lambda query: index.best(
            query, RETRIEVED, vectors.likeness(embedded[query])
        )
    for name, rank in methods.items():
        found = [([intents[at] for at in rank(text)], intent) for text, intent in test]
        shares = [sum(i in best[:k] for best, i in found) / len(test) for k in (1, 3, RETRIEVED)]
        print(f"  {name:28}", *(f"{share:6.1%}" for share in shares))


def time_ranking(train: Labelled, test: Labelled) -> None:
    chosen = enumerate(train[:: len(train) // 500][:500])
    entries = [QA(artifact_key=str(n), question=text, answer=text) for n, (text, _) in chosen]
    began = time.process_time()
    index = Index(entries)
    built, took = time.process_time() - began, []
    for text, _ in test[::10]:
        began = time.process_time()
        index.best(text, RETRIEVED)
        took.append(time.process_time() - began)
    print(f"500 entries: {built * 1000:.0f} ms to index, {median(took) * 1000:.2f} ms to rank")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--embeddings", metavar="URL")
    options = parser.parse_args()
    train, test = read(options.folder / "train.csv"), read(options.folder / "test.csv")
    texts = {text for text, _ in test}.union(*map(phrasings, entries_of(train, 5).values()))
    embedded = embed_all(options.embeddings, sorted(texts)) if options.embeddings else {}
    for count in (1, 5):
        print(f"{count} phrasing(s) each, {len(test):,} questions: first, in 3, in {RETRIEVED}")
        measure(entries_of(train, count), test, embedded)
    time_ranking(train, test)


if __name__ == "__main__":
    main()
