/**
 * Names of users and groups, cached. Each look-up runs on a "names" thread, since LDAP can be slow. Start with
 * {@code Accounts}.
 */
package org.gpulease.node.accounts;
