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
  <artifactId>gpulease-api</artifactId>
  <description>All that a command may ask of the daemon, and the site settings.</description>

  <dependencies>
    <dependency>
      <groupId>org.gpulease</groupId>
      <artifactId>gpulease-lease</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.jr</groupId>
      <artifactId>jackson-jr-objects</artifactId>
    </dependency>
  </dependencies>
</project>
