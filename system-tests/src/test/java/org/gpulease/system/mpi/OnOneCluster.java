package org.gpulease.system.mpi;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;

/** Tests that share a cluster, since one takes seconds to start. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class OnOneCluster {
    MpiCluster cluster;

    @BeforeAll
    void startCluster() {
        cluster = new MpiCluster();
    }

    @AfterEach
    void endJobs() {
        cluster.endJobs();
    }

    @AfterAll
    void stopCluster() {
        if (cluster != null) {
            cluster.close();
        }
    }
}
