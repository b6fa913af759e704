/** Checks whether a machine can meet a job's needs, and says where its tasks will run. */
package dev.stoker.service.admission;
