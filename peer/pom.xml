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
  <artifactId>gpulease-peer</artifactId>
  <description>Messages between daemons, under MUNGE.</description>

  <dependencies>
    <dependency>
      <groupId>org.gpulease</groupId>
      <artifactId>gpulease-batch-common</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>net.java.dev.jna</groupId>
      <artifactId>jna</artifactId>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
    </dependency>
  </dependencies>
</project>
