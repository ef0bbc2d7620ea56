<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.gpulease</groupId>
    <artifactId>gpulease</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>gpulease-packaging</artifactId>
  <packaging>pom</packaging>
  <description>The relay, the launchers and the installable tree.</description>

  <dependencies>
    <dependency>
      <groupId>org.gpulease</groupId>
      <artifactId>gpulease-server</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.gpulease</groupId>
      <artifactId>gpulease-maui-gate</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <version>3.2.0</version>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <ant antfile="${project.basedir}/tree.xml" inheritRefs="true"/>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
