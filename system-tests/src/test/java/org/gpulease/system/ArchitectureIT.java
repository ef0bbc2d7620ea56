package org.gpulease.system;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.lang.syntax.elements.ClassesShould;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.FileReader;
import java.io.FileWriter;
import java.io.PrintStream;
import java.io.RandomAccessFile;
import java.time.Clock;
import java.time.InstantSource;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.Timer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Which module may use which, and what the two that must stay pure may not touch. */
class ArchitectureIT {
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("org.gpulease");

    /** By package: gpu-free's is commands, batch/common's batch, mom-hook's torque, and maui-gate's gate. */
    private static final Map<String, String> MAY_USE = Map.ofEntries(
            Map.entry("lease", ""),
            Map.entry("api", "lease"),
            Map.entry("node", "lease"),
            Map.entry("gpufile", ""),
            Map.entry("commands", "api lease"),
            Map.entry("batch", "api lease gpufile"),
            Map.entry("peer", "batch api lease"),
            Map.entry("torque", "batch api lease gpufile"),
            Map.entry("slurm", "batch api lease gpufile"),
            Map.entry("htcondor", "batch api lease gpufile"),
            Map.entry("gate", "torque batch api lease gpufile"),
            Map.entry("server", "peer batch node api lease"),
            Map.entry("monitoring", "server peer batch node api lease"),
            Map.entry("admin", "monitoring server commands torque slurm htcondor peer batch node api lease gpufile"));

    /** Files, sockets, processes, native code, the environment, system properties and the standard streams. */
    private static final DescribedPredicate<JavaClass> THE_MACHINE = resideInAnyPackage(
                    "java.nio.file..",
                    "java.nio.channels..",
                    "java.net..",
                    "com.sun.jna..",
                    "org.apache.commons.exec..",
                    "org.slf4j..")
            .or(belongToAnyOf(
                    System.class,
                    Runtime.class,
                    Process.class,
                    ProcessBuilder.class,
                    ProcessHandle.class,
                    File.class,
                    FileInputStream.class,
                    FileOutputStream.class,
                    FileReader.class,
                    FileWriter.class,
                    RandomAccessFile.class,
                    PrintStream.class));

    static Set<String> modules() {
        return MAY_USE.keySet();
    }

    @Test
    void everyClassBelongsToAModule() {
        classes().should().resideInAnyPackage(packages(modules().stream())).check(PRODUCT);
    }

    @ParameterizedTest
    @MethodSource("modules")
    void aModuleUsesOnlyThoseBelowIt(String module) {
        List<String> allowed = List.of((module + " " + MAY_USE.get(module)).split(" ", -1));
        noClassesOf(module)
                .dependOnClassesThat()
                .resideInAnyPackage(packages(modules().stream().filter(other -> !allowed.contains(other))))
                .allowEmptyShould(true)
                .check(PRODUCT);
    }

    @Test
    void noPackageIsOnACycle() {
        slices().matching("org.gpulease.(**)").should().beFreeOfCycles().check(PRODUCT);
    }

    @Test
    void onlyTheOneListNamesABatchSystem() {
        noClasses()
                .that()
                .resideOutsideOfPackages(packages(Stream.of("torque", "slurm", "htcondor", "gate", "admin.plugins")))
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(packages(Stream.of("torque", "slurm", "htcondor")))
                .check(PRODUCT);
    }

    @Test
    void theLeaseRulesUseNoIoThreadsOrClock() {
        noClassesOf("lease")
                .dependOnClassesThat(THE_MACHINE
                        .or(resideInAnyPackage("java.io..", "java.util.concurrent.."))
                        .or(belongToAnyOf(
                                Thread.class, Timer.class, Clock.class, InstantSource.class, Date.class, Random.class)))
                .orShould()
                .accessTargetWhere(named("java\\.time\\..*\\.now|.*\\.parallel(Stream)?|.*\\.random(UUID)?"))
                .check(PRODUCT);
    }

    /** They run inside a root daemon, on any user's behalf. */
    @Test
    void commandsSeeOnlyTheirCaller() {
        noClassesOf("commands")
                .dependOnClassesThat(THE_MACHINE)
                .orShould()
                .accessTargetWhere(named("java\\.lang\\.(Integer\\.getInteger|Long\\.getLong|Boolean\\.getBoolean)"
                        + "|.*\\.printStackTrace|picocli\\.CommandLine\\.(execute|getOut|getErr|usage|printVersionHelp)"
                        + "|org\\.gpulease\\.api\\.config\\.ConfigFile\\..*"))
                .check(PRODUCT);
    }

    private static ClassesShould noClassesOf(String module) {
        return noClasses()
                .that()
                .resideInAnyPackage(packages(Stream.of(module)))
                .should();
    }

    private static DescribedPredicate<JavaAccess<?>> named(String pattern) {
        return describe(
                "the target matches " + pattern,
                access -> (access.getTargetOwner().getName() + "." + access.getName()).matches(pattern));
    }

    private static String[] packages(Stream<String> modules) {
        return modules.map(module -> "org.gpulease." + module + "..").toArray(String[]::new);
    }
}
