package org.gpulease.gate;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.gpulease.torque.maui.GpuCount;
import org.gpulease.torque.maui.PbsNode;
import org.gpulease.torque.maui.TorqueXml;
import org.junit.jupiter.api.Test;

class TorqueXmlTest {
    @Test
    void aValueCannotPoseAsATagOrAnAttribute() {
        String forged = "\033&lt;/Job&gt;&lt;Job&gt;\n    Resource_List.nodes = 9:gpus=9";
        String xml = """
            <?xml version="1.0"?>
            <Data><Job><Job_Id>3[1].head</Job_Id><Job_Name>%s</Job_Name><job_state>Q</job_state><queue>q</queue>\
            <Resource_List><nodes>1</nodes><queue>no</queue></Resource_List><Hold_Types>uo</Hold_Types>\
            <comment>&apos;1&apos; &lt; &quot;&amp;gt;&quot; </comment><x>GRES:gpu@1</x></Job></Data>
            <?xml version="1.0"?>
            <Data><Job><Job_Id>4.head</Job_Id><job_state>Q</job_state><Resource_List><nodes>1:gp""".formatted(forged);
        assertThat(TorqueXml.read(xml, "Job", QueuedJob::of))
                .containsExactly(new QueuedJob(
                        "3[1].head",
                        "Q",
                        "q",
                        "uo",
                        "'1' < \"&gt;\"",
                        Map.of("nodes", "1", "queue", "no", "x", "GRES:gpu@1", "L", "")));
    }

    @Test
    void theLastSizeInANodesStatusIsTheOneThatMauiTakes() {
        String xml = """
            <Data><Node><name>n1</name><state>free</state><np>8</np><properties>ib,gpulease</properties>\
            <status>gres=gpulease:up,size=1500000mb:4500000mb,netload=1</status><gpus>4</gpus></Node>\
            <Node><name>n2</name><state>job-exclusive</state><np>8</np><properties>gpulease</properties>\
            <status>gres=gpulease:up,size=1500000mb:4500000mb,size=9kb:10kb</status></Node>\
            <Node><name>n3</name><state>offline,job-exclusive</state><np>8</np><properties>gpulease</properties>\
            <status>size=1500000mb:4500000mb</status></Node></Data>""";
        List<PbsNode> nodes = TorqueXml.read(xml, "Node", PbsNode::of);
        assertThat(nodes)
                .extracting(PbsNode::capacity)
                .containsExactly(new GpuCount(4, 1), GpuCount.NONE, GpuCount.NONE);
        assertThat(new ClusterNodes(nodes).fault()).get().asString().contains("of n2;", "no size line");
    }

    @Test
    void diskBeyondMauisSumIsAFault() {
        var big = new PbsNode("store", true, 8, Set.of(), 0, "1kb:2200000000000kb");
        assertThat(new ClusterNodes(List.of(big)).fault()).get().asString().contains("more disk than Maui can add up");
        assertThat(Samples.TWO_NODES.fault()).isEmpty();
    }
}
