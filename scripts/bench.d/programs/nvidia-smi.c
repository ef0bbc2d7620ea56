/*
 * Answers the questions that the benchmark's peers ask of nvidia-smi, from the stand-in driver. It costs one start of
 * the driver and next to nothing else. A GPU is fully utilised from the instant that a process is on it.
 */
#include "stand-in.c"

enum { MOST_PROCESSES = 256 };

static int describe(const char *question, unsigned index) {
  nvmlDevice_t gpu = gpus + index;
  nvmlMemory_t memory;
  nvmlProcessInfo_t processes[MOST_PROCESSES];
  unsigned count = MOST_PROCESSES;
  TRY(nvmlDeviceGetMemoryInfo(gpu, &memory));
  TRY(nvmlDeviceGetComputeRunningProcesses_v3(gpu, &count, processes));
  if (!strcmp(question, "-L")) {
    printf("GPU %u: %s (UUID: %s)\n", index, gpu->name, gpu->uuid);
  } else if (!strcmp(question, "--query-gpu=index,gpu_uuid,name,memory.used")) {
    printf("%u, %s, %s, %llu\n", index, gpu->uuid, gpu->name, memory.used >> 20);
  } else if (!strcmp(question, "--query-gpu=index,utilization.gpu")) {
    printf("%u, %d\n", index, count ? 100 : 0);
  } else if (!strcmp(question, "--query-compute-apps=pid,process_name,gpu_uuid,used_memory")) {
    while (count--) printf("%u, task, %s, 1 MiB\n", processes[count].pid, gpu->uuid);
  } else {
    fprintf(stderr, "the stand-in nvidia-smi does not know %s\n", question);
    return NVML_ERROR_INVALID_ARGUMENT;
  }
  return NVML_SUCCESS;
}

int main(int count, char **arguments) {
  if (count < 2 || !strcmp(arguments[1], "--help")) return 0;
  TRY(nvmlInit_v2());
  for (unsigned index = 0; index < gpu_count; index++) TRY(describe(arguments[1], index));
  return nvmlShutdown();
}
