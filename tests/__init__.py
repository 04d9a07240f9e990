import os

# Before NumPy loads. The tests run a process per core, and BLAS's idle threads would spin beside them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
