<?xml version="1.0" encoding="UTF-8"?>
<!-- Lays out target/gpulease, which runs wherever it is copied. -->
<project default="tree">
  <property name="tree" location="${project.build.directory}/gpulease"/>

  <!-- Pastes a shared file in place of the line that sources it, so that a script works alone: linked or copied. -->
  <macrodef name="paste">
    <attribute name="file"/>
    <sequential>
      <loadresource property="text.@{file}">
        <fileset dir=".." includes="packaging/src/include/@{file} */src/main/bash/include/@{file} batch/*/src/main/bash/include/@{file}"/>
      </loadresource>
      <replace dir="${tree}" includes="bin/** libexec/**" token="source @{file}${line.separator}" value="${text.@{file}}"/>
    </sequential>
  </macrodef>

  <macrodef name="licences">
    <attribute name="of"/>
    <sequential>
      <unzip src="${tree}/lib/@{of}.jar" dest="${tree}/share/licenses/@{of}">
        <patternset includes="META-INF/*LICENSE* META-INF/NOTICE* META-INF/AL2.0"/>
        <flattenmapper/>
      </unzip>
    </sequential>
  </macrodef>

  <target name="tree">
    <delete dir="${tree}"/>
    <copy todir="${tree}">
      <fileset dir="src/tree"/>
    </copy>
    <!-- Each module's scripts lie in its src/main/bash as they do in the tree. -->
    <copy todir="${tree}">
      <fileset dir=".." includes="*/src/main/bash/** batch/*/src/main/bash/**" excludes="**/include/**"/>
      <regexpmapper from="/src/main/bash/(.*)" to="\1"/>
    </copy>
    <paste file="htcondor.bash"/>
    <paste file="job-variables.bash"/>
    <paste file="relay.bash"/>
    <paste file="exec.bash"/>
    <paste file="job-tool.bash"/>
    <paste file="java.bash"/>
    <chmod dir="${tree}" includes="bin/** libexec/** install" perm="755"/>

    <!-- Without versions in their names, an upgrade replaces jars one for one, and no program finds two of a kind. -->
    <copy todir="${tree}/lib">
      <restrict>
        <path refid="maven.runtime.classpath"/>
        <name name="*.jar" handledirsep="false"/>
      </restrict>
      <chainedmapper>
        <flattenmapper/>
        <regexpmapper from="^(.*?)-[0-9].*" to="\1.jar"/>
      </chainedmapper>
    </copy>
    <!-- JNA would otherwise unpack its library into a temporary directory at each start. -->
    <unzip src="${tree}/lib/jna.jar" dest="${tree}/lib/native">
      <patternset includes="**/linux-x86-64/*.so **/linux-aarch64/*.so **/linux-ppc64le/*.so"/>
      <chainedmapper>
        <regexpmapper from="linux-(.*)" to="\1"/>
        <filtermapper>
          <replacestring from="x86-64" to="x86_64"/>
        </filtermapper>
      </chainedmapper>
    </unzip>

    <java classname="org.gpulease.manuals.Manuals" classpathref="maven.compile.classpath" fork="true" failonerror="true">
      <jvmarg line="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"/>
      <arg value="${tree}/share"/>
      <arg value="${project.version}"/>
    </java>
    <copy file="../LICENSE" todir="${tree}/share/licenses"/>
    <licences of="commons-exec"/>
    <licences of="jackson-core"/>
    <licences of="jackson-jr-objects"/>
    <licences of="jna"/>
    <licences of="slf4j-api"/>
    <chmod dir="${tree}" type="both" perm="a+rX,go-w"/>
  </target>
</project>
