/** The verbs about agents, queues, pools and the set-up. */
package dev.stoker.cli.admin;
