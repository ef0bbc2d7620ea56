/**
 * HTCondor's part in {@code gpuleased doctor}, which gives each check a thread. Start with {@code CondorChecks}.
 */
package org.gpulease.htcondor.doctor;
