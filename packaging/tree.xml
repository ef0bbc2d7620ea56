<?xml version="1.0" encoding="UTF-8"?>
<!-- Lays out target/gpulease, which runs wherever it is copied. -->
<project default="tree">
  <property name="tree" location="${project.build.directory}/gpulease"/>

  <!-- Pastes a shared file in place of the line that sources it, so that a script works alone: linked or copied. -->
  <macrodef name="paste">
    <attribute name="file"/>
    <sequential>
      <loadfile property="text.@{file}" srcFile="src/include/@{file}"/>
      <replace dir="${tree}" includes="bin/** libexec/**" token="source @{file}${line.separator}" value="${text.@{file}}"/>
    </sequential>
  </macrodef>

  <target name="tree">
    <delete dir="${tree}"/>
    <copy todir="${tree}">
      <fileset dir="src/tree"/>
    </copy>
    <paste file="relay.bash"/>
    <paste file="job-tool.bash"/>
    <paste file="java.bash"/>
    <chmod dir="${tree}" includes="bin/** libexec/**" perm="755"/>

    <copy todir="${tree}/lib" flatten="true">
      <restrict>
        <path refid="maven.runtime.classpath"/>
        <name name="*.jar" handledirsep="false"/>
      </restrict>
    </copy>
    <!-- JNA would otherwise unpack its library into a temporary directory at each start. -->
    <unzip src="${tree}/lib/jna-${jna.version}.jar" dest="${tree}/lib/native">
      <patternset includes="**/linux-x86-64/*.so **/linux-aarch64/*.so **/linux-ppc64le/*.so"/>
      <chainedmapper>
        <regexpmapper from="linux-(.*)" to="\1"/>
        <filtermapper>
          <replacestring from="x86-64" to="x86_64"/>
        </filtermapper>
      </chainedmapper>
    </unzip>
    <chmod dir="${tree}" type="both" perm="a+rX,go-w"/>
  </target>
</project>
