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
  <artifactId>gpulease-packaging</artifactId>
  <packaging>pom</packaging>
  <description>The relay, the launchers, the installable tree and the packages.</description>

  <properties>
    <!-- The JDK to link the runtime from. Empty means the newest Temurin, or else the JDK that runs Maven. -->
    <runtime.jdk/>
    <packager>gpulease &lt;root@localhost&gt;</packager>
    <rpm.root>${project.build.directory}/rpm-root</rpm.root>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.gpulease</groupId>
      <artifactId>gpulease-admin</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.gpulease</groupId>
      <artifactId>gpulease-maui-gate</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.gpulease</groupId>
      <artifactId>gpulease-manuals</artifactId>
      <version>${project.version}</version>
      <scope>provided</scope>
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

  <profiles>
    <!-- The runtime, the tarball, the RPM and the DEB. -DskipPackages leaves them out. -->
    <profile>
      <id>packages</id>
      <activation>
        <property>
          <name>!skipPackages</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-antrun-plugin</artifactId>
            <executions>
              <execution>
                <id>stage</id>
                <phase>package</phase>
                <goals>
                  <goal>run</goal>
                </goals>
                <configuration>
                  <target>
                    <exec executable="src/build/link-runtime" resolveexecutable="true" failonerror="true">
                      <arg value="${project.build.directory}/runtime"/>
                      <arg value="${runtime.jdk}"/>
                      <arg value="${java.home}"/>
                    </exec>
                    <exec executable="src/build/stage" resolveexecutable="true" failonerror="true">
                      <arg value="${project.build.directory}"/>
                      <arg value="${project.version}"/>
                      <arg value="${packager}"/>
                    </exec>
                  </target>
                </configuration>
              </execution>
            </executions>
          </plugin>

          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>properties-maven-plugin</artifactId>
            <version>1.2.1</version>
            <executions>
              <execution>
                <phase>package</phase>
                <goals>
                  <goal>read-project-properties</goal>
                </goals>
                <configuration>
                  <files>${project.build.directory}/packages.properties</files>
                </configuration>
              </execution>
            </executions>
          </plugin>

          <plugin>
            <groupId>de.dentrassi.maven</groupId>
            <artifactId>rpm</artifactId>
            <version>1.13.0</version>
            <executions>
              <execution>
                <phase>package</phase>
                <goals>
                  <goal>rpm</goal>
                </goals>
                <configuration>
                  <skip>${packages.current}</skip>
                  <skipSigning>true</skipSigning>
                  <attach>false</attach>
                  <packageName>gpulease</packageName>
                  <architecture>${rpm.arch}</architecture>
                  <operatingSystem>linux</operatingSystem>
                  <!-- RHEL 7's. The build fails if the package would need a newer one. -->
                  <maximumSupportedRpmVersion>V4_11</maximumSupportedRpmVersion>
                  <evalHostname>false</evalHostname>
                  <summary>GPU allocator for batch clusters</summary>
                  <description>Gives each shell or batch job its own NVIDIA GPUs, on one host or across
several, and takes them back when the work ends. It brings its own Java
runtime. After installing it, run "gpuleased setup".</description>
                  <group>System Environment/Daemons</group>
                  <license>Apache-2.0 AND MIT AND BSL-1.0 AND GPL-2.0-only WITH Classpath-exception-2.0</license>
                  <packager>${packager}</packager>
                  <!-- Not libmunge: only jobs on several hosts need it, and it comes with the munged that they need too. -->
                  <requires>
                    <require><name>glibc</name><version>${glibc.version}</version><greaterOrEqual/></require>
                    <require><name>bash</name><version>4.2</version><greaterOrEqual/></require>
                    <require><name>coreutils</name></require>
                    <require><name>socat</name></require>
                  </requires>
                  <prerequisites>
                    <prerequisite><name>/usr/sbin/useradd</name></prerequisite>
                  </prerequisites>
                  <afterInstallation>
                    <script>/usr/lib/gpulease/libexec/package-hook installed</script>
                  </afterInstallation>
                  <beforeRemoval>
                    <script>[ "$1" != 0 ] || /usr/lib/gpulease/libexec/package-hook removing</script>
                  </beforeRemoval>
                  <afterRemoval>
                    <script>[ "$1" != 0 ] || [ ! -d /run/systemd/system ] || systemctl daemon-reload || :</script>
                  </afterRemoval>
                  <entries>
                    <entry>
                      <name>/etc/gpulease</name>
                      <directory>true</directory>
                    </entry>
                    <entry>
                      <name>/etc</name>
                      <collect>
                        <from>${rpm.root}/etc</from>
                        <directories>false</directories>
                        <symbolicLinks>true</symbolicLinks>
                      </collect>
                    </entry>
                    <entry>
                      <name>/usr/bin</name>
                      <collect>
                        <from>${rpm.root}/usr/bin</from>
                        <directories>false</directories>
                        <symbolicLinks>true</symbolicLinks>
                      </collect>
                    </entry>
                    <entry>
                      <name>/usr/lib/gpulease</name>
                      <directory>true</directory>
                    </entry>
                    <entry>
                      <name>/usr/lib/gpulease</name>
                      <collect>
                        <from>${rpm.root}/usr/lib/gpulease</from>
                        <directories>true</directories>
                        <symbolicLinks>true</symbolicLinks>
                      </collect>
                    </entry>
                    <entry>
                      <name>/usr/lib/firewalld</name>
                      <collect>
                        <from>${rpm.root}/usr/lib/firewalld</from>
                        <directories>false</directories>
                        <symbolicLinks>true</symbolicLinks>
                      </collect>
                    </entry>
                    <entry>
                      <name>/usr/lib/systemd</name>
                      <collect>
                        <from>${rpm.root}/usr/lib/systemd</from>
                        <directories>false</directories>
                        <symbolicLinks>true</symbolicLinks>
                      </collect>
                    </entry>
                    <entry>
                      <name>/usr/share/bash-completion</name>
                      <collect>
                        <from>${rpm.root}/usr/share/bash-completion</from>
                        <directories>false</directories>
                        <symbolicLinks>true</symbolicLinks>
                      </collect>
                    </entry>
                    <entry>
                      <name>/usr/share/licenses</name>
                      <collect>
                        <from>${rpm.root}/usr/share/licenses</from>
                        <directories>true</directories>
                        <symbolicLinks>true</symbolicLinks>
                      </collect>
                    </entry>
                    <entry>
                      <name>/usr/share/man</name>
                      <collect>
                        <from>${rpm.root}/usr/share/man</from>
                        <directories>false</directories>
                        <symbolicLinks>true</symbolicLinks>
                      </collect>
                    </entry>
                    <entry>
                      <name>/usr/share/zsh</name>
                      <collect>
                        <from>${rpm.root}/usr/share/zsh</from>
                        <directories>false</directories>
                        <symbolicLinks>true</symbolicLinks>
                      </collect>
                    </entry>
                    <entry>
                      <name>/var/lib/gpulease</name>
                      <directory>true</directory>
                    </entry>
                  </entries>
                  <defaultRuleset>files</defaultRuleset>
                  <rulesets>
                    <ruleset>
                      <id>files</id>
                      <rules>
                        <rule>
                          <when><type>file</type><prefix>/etc/</prefix></when>
                          <configuration>true</configuration>
                          <noreplace>true</noreplace>
                        </rule>
                        <rule>
                          <when><type>file</type><prefix>/usr/share/man/</prefix></when>
                          <documentation>true</documentation>
                        </rule>
                        <rule>
                          <when><type>file</type><prefix>/usr/share/licenses/</prefix></when>
                          <license>true</license>
                        </rule>
                        <rule>
                          <when><prefix>/usr/lib/gpulease/bin/</prefix></when>
                          <mode>0755</mode>
                        </rule>
                        <rule>
                          <when><prefix>/usr/lib/gpulease/libexec/</prefix></when>
                          <mode>0755</mode>
                        </rule>
                        <rule>
                          <when><prefix>/usr/lib/gpulease/runtime/bin/</prefix></when>
                          <mode>0755</mode>
                        </rule>
                        <rule>
                          <when><prefix>/usr/lib/gpulease/runtime/lib/jspawnhelper</prefix></when>
                          <mode>0755</mode>
                        </rule>
                        <rule>
                          <when><suffix>.so</suffix></when>
                          <mode>0755</mode>
                        </rule>
                      </rules>
                    </ruleset>
                  </rulesets>
                </configuration>
              </execution>
            </executions>
          </plugin>

          <plugin>
            <groupId>org.vafer</groupId>
            <artifactId>jdeb</artifactId>
            <version>1.15</version>
            <executions>
              <execution>
                <phase>package</phase>
                <goals>
                  <goal>jdeb</goal>
                </goals>
                <configuration>
                  <skip>${packages.current}</skip>
                  <skipPOMs>false</skipPOMs>
                  <attach>false</attach>
                  <changesEnabled>false</changesEnabled>
                  <deb>${project.build.directory}/gpulease_${project.version}_${deb.arch}.deb</deb>
                  <controlDir>${project.basedir}/src/deb</controlDir>
                  <dataSet>
                    <data>
                      <type>archive</type>
                      <src>${project.build.directory}/deb-root.tar</src>
                    </data>
                  </dataSet>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
