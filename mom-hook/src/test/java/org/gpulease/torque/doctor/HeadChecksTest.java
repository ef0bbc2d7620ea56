package org.gpulease.torque.doctor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.gpulease.batch.doctor.Finding.Level.FAIL;
import static org.gpulease.batch.doctor.Finding.Level.OK;
import static org.gpulease.batch.doctor.Finding.Level.WARN;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.gpulease.batch.Programs;
import org.gpulease.batch.doctor.Finding;
import org.gpulease.fixtures.FakeProgram;
import org.gpulease.torque.maui.DiskStandIn;
import org.gpulease.torque.maui.GpuCount;
import org.gpulease.torque.maui.PbsNode;
import org.gpulease.torque.site.Operators;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HeadChecksTest {
    private static final GateCheck NO_GATE = new GateCheck(Optional.empty());

    @TempDir
    Path dir;

    private static PbsNode node(String name, String property, int declared, int reported) {
        String size = reported < 0 ? "" : DiskStandIn.size(new GpuCount(reported, 0));
        return new PbsNode(name, true, 8, Set.of(property), declared, size);
    }

    private static List<Finding> counts(PbsNode... nodes) {
        return new ServerCheck(new ServerView("", List.of(nodes))).counts();
    }

    private Programs scripted(String program, String script) throws IOException {
        FakeProgram.write(dir.resolve(program), script);
        return new Programs(Optional.of(dir));
    }

    @ParameterizedTest
    @CsvSource({
        "root@n1, n1, true",
        "root@N1.example.org, n1, true",
        "root@*.example.org, n1.example.org, true",
        "root@*, n1, true",
        "root@n[1-12], n10, true",
        "root@n[1-12], n13, false",
        "root@n10, n1, false",
        "root@n1, n10, false",
        "root@n1.example.org, n1.example.net, false",
        "rooted@n1, n1, false",
        "alice@*, n1, false"
    })
    void matchesOperatorsAsPbsServerDoes(String entry, String host, boolean allowed) {
        String printed = "set server managers = bob@head\nset server managers += " + entry + "\n";
        assertThat(Operators.of(printed).include("root", host)).isEqualTo(allowed);
    }

    @Test
    void namesEachMissingOperator() {
        var server = new ServerView("set server operators = root@n1\nset server acl_users = root@n2\n", List.of());
        assertThat(new ServerCheck(server).operators(List.of("n1", "n2")))
                .extracting(Finding::remedy)
                .containsExactly("on the head: qmgr -c 'set server operators += root@n2'");
        assertThat(NO_GATE.torqueRights(server, "head"))
                .extracting(Finding::remedy)
                .containsExactly("on the head: qmgr -c 'set server operators += gpulease@head'");
    }

    @Test
    void namesNodesWhoseGpusMauiCannotCount() {
        List<Finding> found = counts(
                node("sound", "gpulease", 4, 4),
                node("cpu", "", 0, -1),
                new PbsNode("off", false, 8, Set.of("gpulease"), 4, ""),
                node("silent", "gpulease", 4, -1),
                node("plain", "v100", 4, 4),
                node("grown", "gpulease", 2, 4),
                node("lame", "gpulease", 4, 3));
        assertThat(found).extracting(Finding::level).containsExactly(FAIL, FAIL, FAIL, WARN);
        assertThat(found)
                .extracting(Finding::remedy)
                .containsExactly(
                        "on silent: gpuleased doctor",
                        "gpuleased setup",
                        "qmgr -c 'set node grown gpus = 4'",
                        "on lame: gpulease status");
    }

    @ParameterizedTest
    @CsvSource({"gpulease, -1, restart pbs_mom", "gpulease, 0, restart gpuleased", "v100, 4, gpuleased setup"})
    void aNodeSeesThatItsCountHasNotArrived(String property, int reported, String remedy) {
        assertThat(ServerCheck.ownCount(node("n1", property, 4, reported)))
                .map(Finding::remedy)
                .get()
                .asString()
                .contains(remedy);
    }

    @Test
    void namesAClusterWithNoReadyNode() {
        assertThat(counts(node("cpu", "", 0, -1))).singleElement().asString().contains("FAIL", "no node has");
    }

    @Test
    void namesMoreDiskThanMauiCanAdd() {
        var store = new PbsNode("store", true, 8, Set.of(), 0, "1kb:2199023255552kb");
        assertThat(counts(node("n1", "gpulease", 4, 4), store))
                .singleElement()
                .asString()
                .contains("FAIL", "more disk");
    }

    @Test
    void keepsMauisAdminsWhenAddingTheGate() throws IOException {
        var maui = scripted("showconfig", "printf 'ADMIN1   maui root\\nADMIN3   gpulease\\n'");
        assertThat(NO_GATE.mauiRights(maui).get(0).remedy()).startsWith("changeparam ADMIN1 maui root gpulease ");
        maui = scripted("showconfig", "printf 'ADMIN1   maui root gpulease\\n'");
        assertThat(NO_GATE.mauiRights(maui)).extracting(Finding::level).containsExactly(OK);
    }

    @Test
    void namesAMauiThatIsDown() throws IOException {
        var maui = scripted("showconfig", "echo 'ERROR: cannot send request to server' >&2; exit 1");
        assertThat(NO_GATE.mauiRights(maui)).singleElement().asString().contains("FAIL", "cannot send request");
    }

    @Test
    void namesAServerThatIsDown() throws IOException {
        var torque = scripted("qmgr", "echo 'qmgr: cannot connect to server' >&2; exit 1");
        assertThatThrownBy(() -> ServerView.read(torque)).hasMessageContainingAll("cannot connect", "trqauthd");
    }
}
