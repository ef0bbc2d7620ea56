<?xml version="1.0" encoding="utf-8"?>
<service>
  <short>gpulease</short>
  <description>The gpulease daemons of a cluster reserve GPUs for jobs on several hosts. Allow this on the cluster's own network only.</description>
  <port protocol="tcp" port="15012"/>
</service>
