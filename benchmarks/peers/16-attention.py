"""Times lab 16's fastest.cu beside PyTorch's fused FP32 attention. `run` gives it the library."""

import ctypes
import statistics
import sys
from collections.abc import Callable

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

HEADS, LENGTH, HEAD_SIZE = 64, 4096, 64


def device_ms(work: Callable[[], torch.Tensor]) -> float:
    """The median of 7 calls between events, after one that is thrown away."""
    times: list[float] = []
    for _ in range(8):
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        work()
        stop.record()
        stop.synchronize()
        times.append(start.elapsed_time(stop))
    return statistics.median(times[1:])


def exact_attention(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
    """In float64, a head at a time so that the scores fit in memory."""
    heads = zip(q[0].double(), k[0].double(), v[0].double(), strict=True)
    return torch.stack([torch.softmax(a @ b.T / 8, dim=-1) @ c for a, b, c in heads])


def race(library: ctypes.CDLL, spread: int) -> bool:
    """Prints a row for scores of this standard deviation, and says whether ours was right."""
    q, k, v = torch.randn(3, 1, HEADS, LENGTH, HEAD_SIZE, device="cuda")
    q *= spread
    out = torch.full_like(q, torch.nan)
    pointers = [ctypes.c_void_p(array.data_ptr()) for array in (q, k, v, out)]

    def ours() -> torch.Tensor:
        library.fastest_attention(*pointers, HEADS, LENGTH, LENGTH)
        return out

    def peer() -> torch.Tensor:
        return scaled_dot_product_attention(q, k, v)

    # They take turns, so that a change in the card's clock rate meets both alike.
    rounds = [(device_ms(ours), device_ms(peer)) for _ in range(5)]
    our_ms, peer_ms = (statistics.median(times) for times in zip(*rounds, strict=True))
    exact = exact_attention(q, k, v)
    error, peer_error = (float((work() - exact).norm() / exact.norm()) for work in (ours, peer))
    print(
        f"{HEADS} heads of {LENGTH} x {HEAD_SIZE}, scores' deviation {spread}",
        f"{our_ms:.4f}\tPyTorch fused FP32\t{peer_ms:.4f}\t{peer_ms / our_ms:.2f}",
        f"error {error:.2e} against its {peer_error:.2e}",
        sep="\t",
    )
    return error < 2 * peer_error


def main() -> int:
    library = ctypes.CDLL(sys.argv[1])
    torch.manual_seed(0)
    with sdpa_kernel(SDPBackend.EFFICIENT_ATTENTION):  # its only fused kernel for FP32
        results = [race(library, spread) for spread in (1, 10)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
