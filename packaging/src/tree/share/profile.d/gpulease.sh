# shellcheck shell=sh
# Makes CUDA number GPUs as nvidia-smi does, so that gpu-free can print indices. In a job, the job starter decides.
if [ -z "${CUDA_DEVICE_ORDER+set}${PBS_JOBID+set}" ]; then
  export CUDA_DEVICE_ORDER=PCI_BUS_ID
fi
