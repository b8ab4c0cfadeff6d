"""Samples from a Hugging Face model so that a request gets the same tokens alone, in a batch and in any order.

Usage: python torch_generate.py
"""

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, LogitsProcessor

import variate.torch as vt

MODEL_NAME = "distilbert/distilgpt2"
REQUESTS = [(101, "The lighthouse keeper"), (102, "The lighthouse keeper"), (103, "In the first week of spring, we")]


class KeyedSampler(LogitsProcessor):
    """Keys each token by its request's seed and its position, and leaves greedy decoding only that token."""

    def __init__(self, request_seeds: torch.Tensor, prompt_length: int) -> None:
        self.request_seeds, self.prompt_length = request_seeds, prompt_length

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        positions = torch.full_like(self.request_seeds, input_ids.shape[1] - self.prompt_length)
        keys = torch.stack([self.request_seeds, positions], dim=1)
        tokens = vt.sample_tokens(scores, seed=42, keys=keys, temperature=0.8, top_k=50, top_p=0.9)
        return torch.full_like(scores, -torch.inf).scatter_(1, tokens[:, None], 0)


def main() -> None:
    model = AutoModelForCausalLM.from_pretrained(MODEL_NAME)
    tokenizer = AutoTokenizer.from_pretrained(MODEL_NAME, padding_side="left", pad_token="<|endoftext|>")
    batches = [("alone", [request]) for request in REQUESTS] + [("batched", REQUESTS), ("reordered", REQUESTS[::-1])]
    for label, batch in batches:
        seeds, prompts = zip(*batch, strict=True)
        inputs = tokenizer(list(prompts), padding=True, return_tensors="pt")
        sampler = KeyedSampler(torch.tensor(seeds), inputs.input_ids.shape[1])
        outputs = model.generate(
            **inputs,
            do_sample=False,
            logits_processor=[sampler],
            max_new_tokens=12,
            pad_token_id=tokenizer.pad_token_id,
        )
        for seed, text in zip(seeds, tokenizer.batch_decode(outputs, skip_special_tokens=True), strict=True):
            print(f"{label:9} {seed} {text!r}")


if __name__ == "__main__":
    main()
