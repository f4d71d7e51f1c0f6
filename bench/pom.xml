<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.hone</groupId>
    <artifactId>hone</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>hone-bench</artifactId>
  <description>The benchmarks that are written in Java. Their scripts compile them, and this module lints and tests them</description>

  <dependencies>
    <dependency>
      <groupId>dev.hone</groupId>
      <artifactId>hone-cli</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- For the generators of random programs, and the drivers' test double. -->
    <dependency>
      <groupId>dev.hone</groupId>
      <artifactId>hone-tuner</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>1.5.1</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
