package org.gpulease.admin.doctor;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.gpulease.batch.Programs;
import org.gpulease.batch.doctor.Finding;

/**
 * Whether SELinux has lately stopped gpulease. It ships no policy, and needs none while it and pbs_mom are unconfined.
 *
 * @param enforce the kernel's switch
 * @param commands runs ausearch
 */
record SelinuxCheck(Path enforce, Programs commands, Path tree) {
    static final Path SWITCH = Path.of("/sys/fs/selinux/enforce");

    private static final Pattern DENIAL = Pattern.compile("(?md)avc: +(denied .*)");
    private static final Pattern OURS = Pattern.compile("gpulease|gpu-free|job-starter|\"(pro|epi)logue\"");

    /** With --input-logs it reads the logs even if its stdin is a pipe. "recent" is ten minutes. */
    private static final List<String> SEARCH = List.of("--input-logs", "--raw", "-m", "avc", "-ts", "recent");

    List<Finding> run() throws IOException {
        if (!Files.exists(enforce) || !Files.readString(enforce).strip().equals("1")) {
            return List.of(Finding.ok("SELinux is not enforcing"));
        }
        Programs.Result result = commands.run("ausearch", SEARCH);
        if (!result.succeeded() && !result.err().isBlank() && !result.err().contains("<no matches>")) {
            return List.of(Finding.warn(
                    "SELinux is enforcing, and its log cannot be searched (" + result.complaint() + ")",
                    "dnf install audit"));
        }
        return List.of(DENIAL.matcher(result.out())
                .results()
                .map(line -> line.group(1))
                .filter(denial -> OURS.matcher(denial).find() && !denial.contains("permissive=1"))
                .reduce((earlier, later) -> later)
                .map(denial -> Finding.fail(
                        "SELinux " + denial,
                        "restorecon -R " + Finding.word(tree) + "  # if it recurs: ausearch -m avc -ts recent | grep"
                                + " gpu | audit2allow -M gpulease && semodule -i gpulease.pp"))
                .orElse(Finding.ok("SELinux is enforcing, and denied gpulease nothing in the last ten minutes")));
    }
}
