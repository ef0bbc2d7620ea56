# Makes CUDA number GPUs as nvidia-smi does, so that gpu-free can print indices. In a job, the job starter decides.
if (! $?CUDA_DEVICE_ORDER && ! $?PBS_JOBID) setenv CUDA_DEVICE_ORDER PCI_BUS_ID
