<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>distribution</id>
  <formats>
    <format>tar.gz</format>
  </formats>
  <files>
    <file>
      <source>${project.basedir}/../shardgate</source>
      <fileMode>0755</fileMode>
    </file>
    <file>
      <source>${shardgate.jar}</source>
      <outputDirectory>lib</outputDirectory>
    </file>
    <file>
      <source>${project.basedir}/../vschema/src/main/resources/io/shardgate/vschema/NOTICE</source>
    </file>
  </files>
  <fileSets>
    <fileSet>
      <directory>${project.basedir}/..</directory>
      <outputDirectory />
      <includes>
        <include>README.md</include>
        <include>CHANGELOG.md</include>
        <include>config/**</include>
        <include>docs/**</include>
      </includes>
    </fileSet>
  </fileSets>
</assembly>
