package org.gpulease.torque.setup;

import static org.gpulease.batch.setup.SignedScript.signed;

import java.nio.file.Path;
import java.util.Optional;
import org.gpulease.batch.Installation;

/**
 * The small scripts that set-up puts in Torque's spool. Each still runs the site's own, and lets jobs start, when
 * gpulease's tree is gone.
 */
record SpoolScripts(Path hooks, Path runDir) {

    SpoolScripts {
        plain(hooks);
        plain(runDir);
    }

    static String plain(Path path) {
        return Installation.plain(path, "pbs_mom");
    }

    /** A hook may have other names that are links to it, such as prologue.user, and the site's may call each other. */
    String hook(String name, Path siteDir) {
        return signed("""
                # Do not edit it. Your own %1$s is %2$s/%1$s, which 'gpuleased setup --undo' puts back.
                own=%2$s/%1$s
                if [[ -n ${GPULEASE_CHAINED-} ]]; then
                  [[ ! -e $own ]] || exec "$own" "$@"
                  exit 0
                fi
                name=${0##*/}
                [[ ! -e %2$s/$name ]] || own=%2$s/$name
                ours=%3$s/${name%%%%.*}
                [[ $name != *.user* && $name != *.precancel && -x $ours ]] || ours=/bin/true
                export GPULEASE_CHAINED=1 GPULEASE_RUN_DIR=%4$s

                if [[ $name == epilogue* ]]; then
                  "$ours" "$@"
                  [[ ! -e $own ]] || exec "$own" "$@"
                  exit 0
                fi
                if [[ -e $own ]]; then
                  trap '' HUP INT TERM
                  (trap - HUP INT TERM && exec "$own" "$@") &
                  # Torque runs the job if a signal ended its prologue. Only 'jobs' tells that from an exit status.
                  while ended=$(LC_ALL=C jobs); [[ $ended =~ Running|Stopped ]]; do sleep 0.02; done
                  wait $!
                  status=$?
                  trap - HUP INT TERM
                  [[ $status == 0 || ($status -gt 128 && $ended != *Exit*) ]] || exit "$status"
                fi
                exec "$ours" "$@"
                """.formatted(name, plain(siteDir), hooks, runDir));
    }

    /** Ours comes first, so that the site's gets the arguments that it always got, and sees the job's GPUs. */
    String starter(Optional<Path> sites) {
        String own = sites.map(path -> plain(path) + " ").orElse("");
        return signed("""
                # Do not edit it. To change your own job starter, edit mom_priv/config and run setup again.
                if [[ -x %1$s/job-starter ]]; then
                  GPULEASE_RUN_DIR=%2$s exec %1$s/job-starter %3$s"$@"
                fi
                """.formatted(hooks, runDir, own) + passOn(sites));
    }

    /** For a pbs_mom that may yet run the starter though set-up is undone. */
    static String idleStarter(Optional<Path> sites) {
        return signed("# It does nothing. Delete it once pbs_mom has been restarted.\n" + passOn(sites));
    }

    private static String passOn(Optional<Path> sites) {
        return sites.map(path -> "exec " + plain(path) + " \"$@\"\n").orElse("""
                [[ ${PBS_TASKNUM-} != 1 || ${PBS_NODENUM:-0} != 0 ]] || exec -a "-${1##*/}" -- "$@"
                exec -- "$@"
                """);
    }

    String capacity() {
        return signed(
                "[[ ! -x %1$s/capacity ]] || GPULEASE_RUN_DIR=%2$s exec %1$s/capacity\n".formatted(hooks, runDir));
    }
}
