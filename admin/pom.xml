<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.gpulease</groupId>
    <artifactId>gpulease</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>gpulease-admin</artifactId>
  <description>The gpuleased program: the daemon put together, setup, doctor and generate.</description>

  <dependencies>
    <dependency>
      <groupId>org.gpulease</groupId>
      <artifactId>gpulease-monitoring</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.gpulease</groupId>
      <artifactId>gpulease-gpu-free</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.gpulease</groupId>
      <artifactId>gpulease-mom-hook</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.gpulease</groupId>
      <artifactId>gpulease-slurm</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.gpulease</groupId>
      <artifactId>gpulease-htcondor</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>runtime</scope>
    </dependency>
  </dependencies>
</project>
