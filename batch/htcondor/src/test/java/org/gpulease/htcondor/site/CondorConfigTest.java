package org.gpulease.htcondor.site;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CondorConfigTest {
    @Test
    void findsEveryKeywordThatAStarterMayUse() {
        CondorConfig config = CondorConfig.parse("""
                # Configuration from machine: n1
                a_hook_prepare_job = /a
                STARTER.B_C_HOOK_JOB_EXIT = /b
                D_HOOK_SHADOW_PREPARE_JOB = /d
                E_HOOK_JOB_EXIT =
                SLOT_TYPE_1 @=end
                F_HOOK_JOB_EXIT = /f
                @end
                STARTER_JOB_HOOK_KEYWORD = forced
                """);
        assertThat(config.hookKeywords()).containsExactly("A", "B_C", "FORCED");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            MACHINE_RESOURCE_GPUS = 4 | bare count
            MACHINE_RESOURCE_GPUs = CUDA0, CUDA0 | several jobs
            MACHINE_RESOURCE_INVENTORY_GPUs = /l/condor_gpu_discovery -repeat 2 | several jobs
            STARTD_DETECT_GPUS = -divide 2 | several jobs
            MACHINE_RESOURCE_GPUs = CUDA0, CUDA1 | none
            MACHINE_RESOURCE_INVENTORY_GPUs = /my-repo/discover -properties | none
            """)
    void knowsWhichInventoriesCannotGoWithLeases(String line, String fault) {
        assertThat(CondorConfig.parse(line).inventoryFault().orElse("none")).contains(fault);
    }

    @Test
    void onlyANewlineEndsAValue() {
        assertThat(CondorConfig.parse("NOTE = a\u2028USER_JOB_WRAPPER = /b\n").values())
                .containsOnlyKeys("NOTE");
    }
}
