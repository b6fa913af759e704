/* A stand-in for libnvidia-ml.so.1 that answers from the folder STANDIN_GPUS. See README.md. */
#include <dirent.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    SUCCESS = 0, UNINITIALISED = 1, INVALID = 2, UNSUPPORTED = 3, DENIED = 4, NOT_FOUND = 6, TOO_SMALL = 7,
    NOT_LOADED = 9, FUNCTION_MISSING = 13, LOST = 15, NEEDS_RESET = 16, MISMATCH = 18, WRONG_STRUCT = 25
};
enum { UNKNOWN = -1, MIB = 1 << 20, SLOTS = 7, MOST_PROCESSES = 1024, FOREIGN_PIDS = 5000000, TEXT = 1024 };

typedef struct { uint64_t total, free, used; } Memory;
typedef struct { uint32_t version; uint64_t total, reserved, free, used; } Memory2;
typedef struct { uint32_t gpu, memory; } Utilisation;
typedef struct { uint32_t pid; uint64_t memory; } Process;
typedef struct { uint32_t pid; uint64_t memory; uint32_t gpuInstance, computeInstance; } Process2;
_Static_assert(sizeof(Memory) == 24 && sizeof(Memory2) == 40 && sizeof(Process) == 16 && sizeof(Process2) == 24, "ABI");

typedef struct { uint32_t version, supported; } GpmSupport;
typedef struct { long millis, busySms; } GpmSample;
typedef struct { uint32_t id, status; double value; const char *names[3]; } GpmMetric;
typedef struct { uint32_t version, count; GpmSample *first, *second; GpmMetric metrics[333]; } GpmRequest;
_Static_assert(sizeof(GpmMetric) == 40 && sizeof(GpmRequest) == 13344, "ABI");

typedef struct { unsigned count; long mib, percent, sms; Process processes[MOST_PROCESSES]; } Load;
typedef enum { ALL, MPS_CLIENTS, OTHERS } Listed;

/* Wider than 32 bits, like a real pointer, so that a caller who truncates it is caught. */
typedef uint64_t Handle;
#define DRIVER ((Handle) 0)
#define CARD(index) ((Handle) 1 << 40 | (Handle) (index) << 8)
#define INDEX(handle) ((int) ((handle) >> 8 & 0xFFFF))
#define SLOT(handle) ((int) ((handle) & 0xFF) - 1)
#define TRY(call) do { int code_ = (call); if (code_ != SUCCESS) return code_; } while (0)

static int initialised;

static const char *path(char *out, Handle handle, const char *name) {
    const char *root = getenv("STANDIN_GPUS");
    int at = snprintf(out, PATH_MAX / 2, "%.2000s", root ? root : "/nonexistent");
    if (handle != DRIVER) at += sprintf(out + at, "/%d", INDEX(handle));
    if (SLOT(handle) >= 0) at += sprintf(out + at, "/mig/%d", SLOT(handle));
    sprintf(out + at, "/%.300s", name);
    return out;
}

static int has(Handle handle, const char *name) {
    char file[PATH_MAX];
    return access(path(file, handle, name), F_OK) == 0;
}

static const char *read_file(char *out, const char *file, const char *otherwise) {
    FILE *in = fopen(file, "re");
    size_t length = in ? fread(out, 1, TEXT - 1, in) : 0;
    if (in) fclose(in);
    while (length > 0 && out[length - 1] == '\n') length--;
    out[length] = 0;
    return length > 0 ? out : strcpy(out, otherwise);
}

static const char *text(char *out, Handle handle, const char *name, const char *otherwise) {
    char file[PATH_MAX];
    return read_file(out, path(file, handle, name), otherwise);
}

static long number(Handle handle, const char *name, long otherwise) {
    char value[TEXT];
    if (!*text(value, handle, name, "")) return otherwise;
    return strcmp(value, "N/A") == 0 ? UNKNOWN : atol(value);
}

static int enter_driver(const char *function) {
    while (has(DRIVER, "hang")) usleep(20000);
    if (has(DRIVER, "segfault")) *(volatile int *) 8 = 0;
    char missing[TEXT], *rest;
    text(missing, DRIVER, "missing", "");
    for (char *name = strtok_r(missing, "\n", &rest); name; name = strtok_r(NULL, "\n", &rest)) {
        if (strcmp(name, function) == 0) return FUNCTION_MISSING;
    }
    return initialised ? SUCCESS : UNINITIALISED;
}

static int enter(const char *function, Handle handle) {
    TRY(enter_driver(function));
    if (handle >> 40 != 1 || !has(handle, ".")) return INVALID;
    return has(CARD(INDEX(handle)), "lost") ? LOST : SUCCESS;
}

static int enter_reading(const char *function, Handle handle) {
    TRY(enter(function, handle));
    return has(CARD(INDEX(handle)), "needs-reset") ? NEEDS_RESET : SUCCESS;
}

static int is_alive(long pid) {
    char file[64], stat[TEXT];
    sprintf(file, "/proc/%ld/stat", pid);
    const char *name_end = strrchr(read_file(stat, file, ") X"), ')');
    return name_end && name_end[2] != 'Z' && name_end[2] != 'X';
}

static void read_load(Handle handle, Listed listed, Load *load) {
    char folder[PATH_MAX], name[64], entry[TEXT];
    load->count = load->mib = load->percent = load->sms = 0;
    DIR *listing = opendir(path(folder, handle, "processes"));
    if (!listing) return;
    for (struct dirent *file; load->count < MOST_PROCESSES && (file = readdir(listing));) {
        long pid = atol(file->d_name);
        sprintf(name, "processes/%ld", pid);
        if (pid <= 0 || !*text(entry, handle, name, "") || !is_alive(pid)) continue;
        long percent = 0, sms = 0;
        sscanf(entry, "%*s %ld %ld", &percent, &sms);
        if (listed != ALL && (listed == MPS_CLIENTS) != (strstr(entry, " mps") != NULL)) continue;
        load->processes[load->count++] = (Process) {pid, *entry == 'N' ? UINT64_MAX : (uint64_t) atol(entry) * MIB};
        load->mib += atol(entry);
        load->percent += percent;
        load->sms += sms;
    }
    closedir(listing);
}

static int copy_text(char *out, unsigned size, const char *value) {
    if (strlen(value) >= size) return TOO_SMALL;
    strcpy(out, value);
    return SUCCESS;
}

static int copy_number(unsigned *out, long value, unsigned unit) {
    if (value == UNKNOWN) return UNSUPPORTED;
    *out = value * unit;
    return SUCCESS;
}

int nvmlInit_v2(void) {
    enter_driver(__func__);
    TRY(has(DRIVER, ".") ? number(DRIVER, "init-error", SUCCESS) : NOT_LOADED);
    initialised++;
    return SUCCESS;
}

int nvmlShutdown(void) {
    TRY(enter_driver(__func__));
    initialised--;
    return SUCCESS;
}

const char *nvmlErrorString(int code) {
    switch (code) {
        case SUCCESS: return "Success";
        case UNSUPPORTED: return "Not Supported";
        case NOT_LOADED: return "Driver Not Loaded";
        case LOST: return "GPU is lost";
        case NEEDS_RESET: return "GPU requires reset";
        case MISMATCH: return "Driver/library version mismatch";
        default: return "Unknown Error";
    }
}

int nvmlDeviceGetCount_v2(unsigned *count) {
    TRY(enter_driver(__func__));
    for (*count = 0; has(CARD(*count), "."); ++*count) {}
    return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, Handle *handle) {
    TRY(enter(__func__, CARD(index)));
    if (has(CARD(index), "denied")) return DENIED;
    *handle = CARD(index);
    return SUCCESS;
}

int nvmlDeviceGetName(Handle handle, char *out, unsigned size) {
    TRY(enter(__func__, handle));
    char name[3 * TEXT], profile[TEXT];
    text(name, CARD(INDEX(handle)), "name", "Stand-in GPU");
    if (SLOT(handle) >= 0) strcat(strcat(name, " MIG "), text(profile, handle, "profile", "1g.10gb"));
    return copy_text(out, size, name);
}

int nvmlDeviceGetUUID(Handle handle, char *out, unsigned size) {
    TRY(enter(__func__, handle));
    char usual[64], uuid[TEXT];
    int slice = SLOT(handle) >= 0;
    sprintf(usual, "%s-%08d-%04d-0000-0000-000000000000", slice ? "MIG" : "GPU", INDEX(handle), slice ? SLOT(handle) : 0);
    return copy_text(out, size, text(uuid, handle, "uuid", usual));
}

static int read_memory(Handle handle, Memory2 *out) {
    long total = number(handle, "memory", SLOT(handle) >= 0 ? 10240 : 81920);
    if (total == UNKNOWN) return UNSUPPORTED;
    Load load;
    read_load(handle, ALL, &load);
    out->total = (uint64_t) total * MIB;
    out->reserved = (uint64_t) number(handle, "reserved", 0) * MIB;
    out->used = (uint64_t) (number(handle, "used", 0) + load.mib) * MIB;
    out->free = out->total > out->reserved + out->used ? out->total - out->reserved - out->used : 0;
    return SUCCESS;
}

int nvmlDeviceGetMemoryInfo_v2(Handle handle, Memory2 *out) {
    TRY(enter_reading(__func__, handle));
    return out->version == 0x02000028 ? read_memory(handle, out) : WRONG_STRUCT;
}

int nvmlDeviceGetMemoryInfo(Handle handle, Memory *out) {
    Memory2 memory;
    TRY(enter_reading(__func__, handle));
    TRY(read_memory(handle, &memory));
    *out = (Memory) {memory.total, memory.free, memory.used + memory.reserved};
    return SUCCESS;
}

int nvmlDeviceGetUtilizationRates(Handle handle, Utilisation *out) {
    TRY(enter_reading(__func__, handle));
    long base = number(handle, "utilisation", 0);
    if (base == UNKNOWN || has(CARD(INDEX(handle)), "mig")) return UNSUPPORTED;
    Load load;
    read_load(handle, ALL, &load);
    *out = (Utilisation) {base + load.percent > 100 ? 100 : base + load.percent, 0};
    return SUCCESS;
}

int nvmlDeviceGetTemperature(Handle handle, int sensor, unsigned *out) {
    TRY(enter_reading(__func__, handle));
    return sensor != 0 || SLOT(handle) >= 0 ? INVALID : copy_number(out, number(handle, "temperature", 30), 1);
}

int nvmlDeviceGetPowerUsage(Handle handle, unsigned *out) {
    TRY(enter_reading(__func__, handle));
    return SLOT(handle) >= 0 ? INVALID : copy_number(out, number(handle, "power", 50), 1000);
}

int nvmlDeviceGetNumaNodeId(Handle handle, unsigned *out) {
    TRY(enter(__func__, handle));
    return copy_number(out, number(handle, "own-node", UNKNOWN), 1);
}

int nvmlDeviceGetComputeMode(Handle handle, unsigned *out) {
    TRY(enter(__func__, handle));
    return copy_number(out, number(handle, "compute-mode", 0), 1);
}

static int list_processes(const char *function, Handle handle, unsigned *count, void *out, size_t entry_size) {
    TRY(enter_reading(function, handle));
    char pids[TEXT];
    Load load;
    read_load(handle, strstr(function, "MPS") ? MPS_CLIENTS : has(DRIVER, "mps-apart") ? OTHERS : ALL, &load);
    unsigned capacity = *count;
    *count = strcmp(text(pids, DRIVER, "pids", ""), "hidden") == 0 ? 0 : load.count;
    if (*count > capacity) return TOO_SMALL;
    for (unsigned i = 0; i < *count; i++) {
        Process2 entry = {load.processes[i].pid, load.processes[i].memory, UINT32_MAX, UINT32_MAX};
        if (*pids) entry.pid = strcmp(pids, "foreign") == 0 ? entry.pid + FOREIGN_PIDS : (uint32_t) atol(pids);
        memcpy((char *) out + i * entry_size, &entry, entry_size);
    }
    return SUCCESS;
}

int nvmlDeviceGetComputeRunningProcesses(Handle handle, unsigned *count, Process *out) {
    return list_processes(__func__, handle, count, out, sizeof *out);
}

int nvmlDeviceGetComputeRunningProcesses_v2(Handle handle, unsigned *count, Process2 *out) {
    return list_processes(__func__, handle, count, out, sizeof *out);
}

int nvmlDeviceGetComputeRunningProcesses_v3(Handle handle, unsigned *count, Process2 *out) {
    return list_processes(__func__, handle, count, out, sizeof *out);
}

int nvmlDeviceGetMPSComputeRunningProcesses_v2(Handle handle, unsigned *count, Process2 *out) {
    return list_processes(__func__, handle, count, out, sizeof *out);
}

int nvmlGpmQueryDeviceSupport(Handle handle, GpmSupport *out) {
    TRY(enter(__func__, handle));
    out->supported = has(handle, "gpm");
    return out->version == 1 ? SUCCESS : WRONG_STRUCT;
}

int nvmlGpmSampleAlloc(GpmSample **out) {
    TRY(enter_driver(__func__));
    *out = calloc(1, sizeof **out);
    return SUCCESS;
}

int nvmlGpmSampleGet(Handle handle, GpmSample *out) {
    TRY(enter_reading(__func__, handle));
    if (!has(handle, "gpm") || has(handle, "mig")) return UNSUPPORTED;
    Load load;
    read_load(handle, ALL, &load);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long base = number(handle, "gpm", 0);
    *out = (GpmSample) {now.tv_sec * 1000 + now.tv_nsec / 1000000, base == UNKNOWN ? UNKNOWN : base + load.sms};
    return SUCCESS;
}

int nvmlGpmMetricsGet(GpmRequest *request) {
    enum { BUSY_SMS = 2 };
    TRY(enter_driver(__func__));
    if (request->version != 1) return WRONG_STRUCT;
    if (request->first->millis == 0 || request->second->millis - request->first->millis <= 100) return INVALID;
    long sms = request->second->busySms;
    for (GpmMetric *metric = request->metrics; metric < request->metrics + request->count; metric++) {
        metric->status = metric->id == BUSY_SMS && sms != UNKNOWN ? SUCCESS : UNSUPPORTED;
        metric->value = metric->status != SUCCESS ? 0 : sms > 100 ? 100 : sms;
    }
    return SUCCESS;
}

int nvmlDeviceGetMigMode(Handle handle, unsigned *current, unsigned *pending) {
    TRY(enter(__func__, handle));
    if (!has(handle, "mig")) return UNSUPPORTED;
    *current = *pending = 1;
    return SUCCESS;
}

int nvmlDeviceGetMaxMigDeviceCount(Handle handle, unsigned *count) {
    TRY(enter(__func__, handle));
    *count = has(handle, "mig") ? SLOTS : 0;
    return SUCCESS;
}

int nvmlDeviceGetMigDeviceHandleByIndex(Handle handle, unsigned slot, Handle *slice) {
    TRY(enter(__func__, handle));
    if (slot >= SLOTS) return INVALID;
    if (!has(handle + slot + 1, ".")) return NOT_FOUND;
    *slice = handle + slot + 1;
    return SUCCESS;
}

static int joined(Handle one, Handle other, const char *by, long otherwise) {
    long group = number(one, by, otherwise);
    return group != UNKNOWN && group == number(other, by, otherwise);
}

int nvmlDeviceGetTopologyCommonAncestor(Handle one, Handle other, int *level) {
    TRY(enter(__func__, one));
    TRY(enter(__func__, other));
    *level = joined(one, other, "switch", UNKNOWN) ? 10 : joined(one, other, "numa", 0) ? 40 : 50;
    return SUCCESS;
}

int nvmlDeviceGetP2PStatus(Handle one, Handle other, int kind, int *status) {
    enum { OVER_NVLINK = 2, P2P_UNSUPPORTED = 5 };
    TRY(enter(__func__, one));
    TRY(enter(__func__, other));
    int works = joined(one, other, "nvlink", UNKNOWN) || (kind != OVER_NVLINK && joined(one, other, "numa", 0));
    *status = works ? 0 : P2P_UNSUPPORTED;
    return SUCCESS;
}

int nvmlDeviceGetCpuAffinity(Handle handle, unsigned words, uint64_t *mask) {
    TRY(enter(__func__, handle));
    char list[TEXT], *rest;
    if (!*text(list, handle, "cpus", "")) return UNSUPPORTED;
    memset(mask, 0, words * sizeof *mask);
    for (char *range = strtok_r(list, ",", &rest); range; range = strtok_r(NULL, ",", &rest)) {
        const char *dash = strchr(range, '-');
        for (long cpu = atol(range); cpu <= atol(dash ? dash + 1 : range) && cpu < 64L * words; cpu++) {
            mask[cpu / 64] |= (uint64_t) 1 << cpu % 64;
        }
    }
    return SUCCESS;
}
