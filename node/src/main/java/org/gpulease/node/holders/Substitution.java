package org.gpulease.node.holders;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.regex.Pattern;
import org.gpulease.node.proc.Descriptor;
import org.gpulease.node.proc.Processes;
import org.gpulease.node.proc.Stat;

/**
 * Finds the shell that will use what a command prints. The command's parent will not do: for {@code $(cmd | tr)},
 * {@code $(cmd 2>/dev/null)} or a function it is a subshell that is gone as soon as the value is. So this follows the
 * command's stdout up through its ancestors.
 */
final class Substitution {
    private static final Pattern SHELL = Pattern.compile("(ba|da|a|z|k|mk|c|tc|bsd-c|ya)?sh([-0-9.].*)?|fish|busybox");

    private static final Set<String> CHANGES_USER = Set.of("sudo", "su", "runuser", "doas");

    private final Processes processes;
    private final int uid;

    Substitution(Processes processes, int uid) {
        this.processes = processes;
        this.uid = uid;
    }

    /** The ancestor that uses the command's output, or the command itself if the user has no ancestor of it. */
    Stat reader(Stat command) {
        List<Stat> ancestors = ancestors(command);
        if (ancestors.isEmpty()) {
            return command;
        }
        int choice = choose(command, ancestors);
        while (choice + 1 < ancestors.size() && isCapturedSubshell(ancestors.get(choice), ancestors.get(choice + 1))) {
            choice++;
        }
        return ancestors.get(choice);
    }

    /** The ancestor that captures this process's own output, as the caller of a helper script does. */
    Optional<Stat> capturer(Stat process) {
        Optional<Descriptor> out = stdout(process).filter(fd -> fd.isStream() || fd.isUnlinkedFile());
        // A socket that takes stderr too leads to a log, as under systemd.
        if (out.filter(fd -> fd.isPipe() || fd.isUnlinkedFile() || !isStderrToo(process, fd))
                .isEmpty()) {
            return Optional.empty();
        }
        Stat next = reader(process);
        Set<String> outputs = new HashSet<>();
        processes.lineage(process).stream()
                .takeWhile(child -> !child.equals(next))
                .forEach(child -> stdout(child).ifPresent(fd -> outputs.add(fd.target())));
        boolean captures = readsPipe(next, outputs, true)
                || (capturesInFile(next)
                        && stdout(next)
                                .filter(fd -> outputs.contains(fd.target()))
                                .isPresent());
        if (captures || readsSocket(next, outputs)) {
            return Optional.of(next);
        }
        // As in sh -c 'helper | cut', the output may go on through a filter to whoever captures that shell's.
        return !next.equals(process) && isShell(next) ? capturer(next) : Optional.empty();
    }

    /** The owner's parent, if the command's output goes to a file that is not the parent's own output, as in {@code sh -c 'gpu-free >f'}. */
    Optional<Stat> fileReader(Stat command, Stat owner) {
        Optional<String> file = stdout(command).filter(Descriptor::isFile).map(Descriptor::target);
        return ancestors(owner).stream()
                .findFirst()
                .filter(parent ->
                        file.isPresent() && !file.equals(stdout(parent).map(Descriptor::target)));
    }

    /** Node and Julia capture through a socket pair, whose ends /proc cannot match. So this takes who did not inherit it. */
    private boolean readsSocket(Stat process, Set<String> outputs) {
        return !isShell(process)
                && outputs.stream().anyMatch(target -> target.startsWith("socket:"))
                && stdout(process).filter(out -> outputs.contains(out.target())).isEmpty();
    }

    private boolean isStderrToo(Stat process, Descriptor out) {
        return processes.descriptor(process.pid(), 2).map(Descriptor::target).equals(Optional.of(out.target()));
    }

    /** The user's own, and beyond a sudo those of the user who ran it. */
    private List<Stat> ancestors(Stat process) {
        List<Stat> ancestors = new ArrayList<>();
        OptionalInt user = OptionalInt.of(uid);
        for (Stat ancestor : processes.lineage(process).stream().skip(1).toList()) {
            if (CHANGES_USER.contains(ancestor.name()) && processes.belongsTo(ancestor.pid(), 0)) {
                user = processes.uid(ancestor.parent());
            } else if (!processes.uid(ancestor.pid()).equals(user)) {
                break;
            }
            ancestors.add(ancestor);
        }
        return ancestors;
    }

    private int choose(Stat command, List<Stat> ancestors) {
        Set<String> outputs = new HashSet<>();
        stdout(command).ifPresent(out -> outputs.add(out.target()));
        int firstOwnShell = -1;
        for (int i = 0; i < ancestors.size(); i++) {
            Stat ancestor = ancestors.get(i);
            // One that is being killed shows nothing. Looking past it would leave the lease with a shell that lives on.
            if (processes.executable(ancestor.pid()).isEmpty()) {
                return firstOwnShell < 0 ? i : firstOwnShell;
            }
            boolean shell = isShell(ancestor);
            // A program other than a shell that reads on its stdin is only a filter.
            if (readsPipe(ancestor, outputs, shell)
                    || (shell ? capturesInFile(ancestor) : readsSocket(ancestor, outputs))) {
                return i;
            }
            Optional<Descriptor> out = stdout(ancestor);
            boolean passesOn = out.filter(fd -> (fd.isStream() || fd.isUnlinkedFile()) && outputs.contains(fd.target()))
                    .isPresent();
            if (shell && !passesOn) {
                firstOwnShell = firstOwnShell < 0 ? i : firstOwnShell;
                if (!ancestor.isFork()) {
                    break;
                }
            }
            out.ifPresent(fd -> outputs.add(fd.target()));
        }
        return Math.max(firstOwnShell, 0);
    }

    private boolean isCapturedSubshell(Stat process, Stat parent) {
        return process.isFork()
                && isShell(process)
                && stdout(process)
                        .filter(out -> readsPipe(parent, Set.of(out.target()), false))
                        .isPresent();
    }

    private boolean readsPipe(Stat process, Set<String> pipes, boolean stdinCounts) {
        return processes.descriptors(process.pid()).stream()
                .anyMatch(fd -> fd.isReadEnd() && pipes.contains(fd.target()) && (stdinCounts || fd.number() != 0));
    }

    private boolean capturesInFile(Stat shell) {
        return stdout(shell)
                .filter(Descriptor::isUnlinkedFile)
                .filter(out -> processes.descriptors(shell.parent()).stream()
                        .noneMatch(fd -> fd.target().equals(out.target())))
                .isPresent();
    }

    private Optional<Descriptor> stdout(Stat process) {
        return processes.descriptor(process.pid(), 1);
    }

    private boolean isShell(Stat process) {
        return isShell(processes, process);
    }

    static boolean isShell(Processes processes, Stat process) {
        return SHELL.matcher(processes.executable(process.pid())).matches();
    }
}
