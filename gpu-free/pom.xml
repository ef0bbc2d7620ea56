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
  <artifactId>gpulease-gpu-free</artifactId>
  <description>The commands that people type: gpu-free and gpulease.</description>

  <dependencies>
    <dependency>
      <groupId>org.gpulease</groupId>
      <artifactId>gpulease-api</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
