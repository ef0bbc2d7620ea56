package org.gpulease.node.proc;

import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Finds the shell that will use what a command prints. The command's parent will not do: for {@code $(cmd | tr)},
 * {@code $(cmd 2>/dev/null)} or a function it is a subshell that is gone as soon as the value is. So this follows the
 * command's stdout up through its ancestors.
 */
public final class Substitution {
    private static final Pattern SHELL = Pattern.compile("(ba|da|a|z|k|mk|c|tc|bsd-c|ya)?sh([-0-9.].*)?|fish|busybox");

    private final Processes processes;
    private final int uid;

    public Substitution(Processes processes, int uid) {
        this.processes = processes;
        this.uid = uid;
    }

    /** The ancestor that uses the command's output, or the command itself if the user has no ancestor of it. */
    public Stat user(Stat command) {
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

    /** The shell that captures the owner's own output: the owner may be a helper script that passes the value on. */
    public Optional<Stat> heir(Stat owner) {
        Stat next = user(owner);
        if (next.equals(owner) || !isShell(next)) {
            return Optional.empty();
        }
        Set<String> outputs = new HashSet<>();
        processes.lineage(owner).stream()
                .takeWhile(process -> !process.equals(next))
                .forEach(process -> stdout(process).ifPresent(out -> outputs.add(out.target())));
        boolean captures = readsPipe(next, outputs, true)
                || (capturesInFile(next)
                        && stdout(next)
                                .filter(out -> outputs.contains(out.target()))
                                .isPresent());
        return captures ? Optional.of(next) : Optional.empty();
    }

    private List<Stat> ancestors(Stat process) {
        List<Stat> own = processes.lineage(process, ancestor -> processes.belongsTo(ancestor.pid(), uid));
        return own.subList(1, own.size());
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
            if (readsPipe(ancestor, outputs, shell) || (shell && capturesInFile(ancestor))) {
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
        return SHELL.matcher(processes.executable(process.pid())).matches();
    }
}
