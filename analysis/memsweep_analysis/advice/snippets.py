"""The lines to paste: how each model allocates `n` doubles, or `bytes` bytes, with each allocator."""

_MANAGED = "hipMallocManaged(&p, bytes);"
_COPY = "hipMemcpy(p, host, bytes, hipMemcpyHostToDevice);"
_MALLOC = "p = (double *)malloc(bytes);"

_HIP = {
    "device": f"hipMalloc(&p, bytes);\n{_COPY}",
    "device-fine": f"hipExtMallocWithFlags((void **)&p, bytes, hipDeviceMallocFinegrained);\n{_COPY}",
    "pinned": "hipHostMalloc(&p, bytes, hipHostMallocDefault);",
    "pinned-coarse": "hipHostMalloc(&p, bytes, hipHostMallocNonCoherent);",
    "registered": "hipHostRegister(host, bytes, hipHostRegisterDefault);\n"
    "hipHostGetDevicePointer((void **)&p, host, 0);",
    "managed": _MANAGED,
    "managed-prefetch": f"{_MANAGED}\n// after the CPU has written:\nhipMemPrefetchAsync(p, bytes, device, 0);",
    "managed-coarse": f"{_MANAGED}\nhipMemAdvise(p, bytes, hipMemAdviseSetCoarseGrain, device);",
    "system": _MALLOC,
    "system-huge": "posix_memalign((void **)&p, 2 << 20, bytes);\nmadvise(p, bytes, MADV_HUGEPAGE);",
}
_SHARED = "p = sycl::malloc_shared<double>(n, queue);"
_BY_MODEL = {
    **dict.fromkeys(["hip", "hip-cpu", "raja", "cpu"], _HIP),
    "openmp": {
        "device": "p = (double *)omp_target_alloc(bytes, omp_get_default_device());",
        "mapped": f"{_MALLOC}\n#pragma omp target enter data map(to: p[0:n])",
        "system": f"#pragma omp requires unified_shared_memory\n{_MALLOC}",
    },
    "kokkos": {
        "device": 'Kokkos::View<double *> p("p", n);',
        "pinned": 'Kokkos::View<double *, Kokkos::SharedHostPinnedSpace> p("p", n);',
        "managed-coarse": 'Kokkos::View<double *, Kokkos::SharedSpace> p("p", n);',
        "system": _MALLOC,
    },
    "sycl": {
        "device": "p = sycl::malloc_device<double>(n, queue);\nqueue.memcpy(p, host, bytes).wait();",
        "pinned": "p = sycl::malloc_host<double>(n, queue);",
        "managed": _SHARED,
        "managed-prefetch": f"{_SHARED}\n// after the CPU has written:\nqueue.prefetch(p, bytes);",
        "system": _MALLOC,
    },
    "hip-python": {
        "device": "error, p = hip.hipMalloc(n * 8)",
        "pinned": "error, p = hip.hipHostMalloc(n * 8, hip.hipHostMallocDefault)",
        "managed": "error, p = hip.hipMallocManaged(n * 8, hip.hipMemAttachGlobal)",
        "system": "p = numpy.empty(n)",
    },
}


def snippet(model: str, allocator: str) -> str:
    """The model's own lines, or else HIP's, which the allocators' names stand for."""
    return _BY_MODEL.get(model, _HIP).get(allocator) or _HIP.get(allocator, "")
