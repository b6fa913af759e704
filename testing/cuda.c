/*
 * A stand-in for libcuda.so.1 that answers from the folder STANDIN_GPUS. See README.md.
 *
 * Device memory is host memory, kernels are imitated by name, and time is counted from the work and the card's rate.
 * It refuses what the driver refuses. With -DCHECK_HEADER, the compiler holds its functions against CUDA's own cuda.h.
 * With -DBEFORE_570 it lacks the checkpoint calls.
 */
#include <dirent.h>
#include <limits.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef CHECK_HEADER
#include <cuda.h>
#undef cuEventElapsedTime
#define SAME(name, value) _Static_assert(name == value, #name);
#else
typedef int CUresult, CUdevice, CUdevice_attribute, CUjit_option;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUevent_st *CUevent;
typedef struct CUstream_st *CUstream;
typedef struct { char bytes[16]; } CUuuid;
typedef int CUprocessState;
typedef struct { uint64_t words[8]; } CUcheckpointLockArgs, CUcheckpointCheckpointArgs, CUcheckpointRestoreArgs,
    CUcheckpointUnlockArgs;
#define SAME(name, value) enum { name = value };
#endif

SAME(CUDA_SUCCESS, 0) SAME(CUDA_ERROR_INVALID_VALUE, 1) SAME(CUDA_ERROR_OUT_OF_MEMORY, 2)
SAME(CUDA_ERROR_NOT_INITIALIZED, 3) SAME(CUDA_ERROR_NO_DEVICE, 100) SAME(CUDA_ERROR_INVALID_CONTEXT, 201)
SAME(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED, 217) SAME(CUDA_ERROR_INVALID_PTX, 218) SAME(CUDA_ERROR_INVALID_HANDLE, 400)
SAME(CUDA_ERROR_NOT_FOUND, 500) SAME(CUDA_ERROR_NOT_READY, 600) SAME(CUDA_ERROR_ILLEGAL_ADDRESS, 700)
SAME(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, 704) SAME(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED, 705)
SAME(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16) SAME(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38)
SAME(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) SAME(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)
SAME(CUDA_ERROR_OPERATING_SYSTEM, 304) SAME(CUDA_ERROR_ILLEGAL_STATE, 401) SAME(CUDA_ERROR_NOT_SUPPORTED, 801)
SAME(CU_PROCESS_STATE_RUNNING, 0) SAME(CU_PROCESS_STATE_LOCKED, 1) SAME(CU_PROCESS_STATE_CHECKPOINTED, 2)
SAME(CU_PROCESS_STATE_FAILED, 3)
SAME(CU_JIT_ERROR_LOG_BUFFER, 5) SAME(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)

enum { MOST = 16, TEXT = 256, MIB = 1 << 20, LANES = 32, SUMS = 16, LANE_WORDS = 24 };

struct CUctx_st { char folder[32], uuid[TEXT]; double clock; size_t used; int opened[MOST]; };
struct CUmod_st { char *text; };
struct CUfunc_st { int depth, instructions; };
struct CUevent_st { CUcontext context; double at; int finished; };

static struct CUctx_st cards[MOST];
static int count;
static _Thread_local CUcontext current;
static struct { CUdeviceptr start; size_t bytes; CUcontext context; } blocks[1024];

#define TRY(call) do { CUresult code_ = (call); if (code_ != CUDA_SUCCESS) return code_; } while (0)
#define NEED(condition, code) do { if (!(condition)) return code; } while (0)
#define ENTER() do { NEED(current, CUDA_ERROR_INVALID_CONTEXT); TRY(trouble(current, __func__)); } while (0)

/* Null if the file is not there. */
static const char *setting(char *out, const char *folder, const char *name) {
    char file[PATH_MAX];
    snprintf(file, sizeof file, "%s/%s/%s", getenv("STANDIN_GPUS"), folder, name);
    FILE *in = fopen(file, "re");
    if (!in) return NULL;
    if (!fgets(out, TEXT, in)) *out = 0;
    fclose(in);
    out[strcspn(out, "\n")] = 0;
    return out;
}

static double number(CUcontext card, const char *name, double otherwise) {
    char value[TEXT];
    return setting(value, card->folder, name) && *value ? atof(value) : otherwise;
}

static int says(CUcontext card, const char *name, const char *word) {
    char value[TEXT];
    return setting(value, card->folder, name) && strstr(value, word);
}

static void put(CUcontext card, const char *name, const char *value) {
    char file[PATH_MAX];
    snprintf(file, sizeof file, "%s/%s/%s", getenv("STANDIN_GPUS"), card->folder, name);
    FILE *out = fopen(file, "we");
    if (!out) return;
    fprintf(out, "%s\n", value);
    fclose(out);
}

static CUresult trouble(CUcontext card, const char *function) {
    if (says(card, "cuda-hang", function)) {
        char pid[TEXT];
        sprintf(pid, "%d", getpid());
        put(card, "cuda-hanging", pid);
        while (says(card, "cuda-hang", function)) usleep(20000);
    }
    if (says(card, "cuda-segfault", function)) *(volatile int *) 8 = 0;
    return says(card, "cuda-fail", function) ? (CUresult) number(card, "cuda-error", 999) : CUDA_SUCCESS;
}

/* Pinned host memory belongs to no context. */
static int owns(CUcontext context, CUdeviceptr start, size_t bytes) {
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        if (blocks[i].context == context && start >= blocks[i].start && start + bytes <= blocks[i].start + blocks[i].bytes) {
            return 1;
        }
    }
    return 0;
}

static CUdeviceptr allocate(CUcontext context, size_t bytes) {
    size_t i = 0;
    while (blocks[i].start) i++;
    blocks[i].context = context;
    blocks[i].bytes = bytes;
    return blocks[i].start = (CUdeviceptr) malloc(bytes);
}

/* Spends the time of some work, whose result lies at `result`. Rates are in thousands of millions a second. */
static CUresult spend(const char *kind, double rate, double work, CUdeviceptr result, size_t bytes) {
    char name[TEXT];
    sprintf(name, "rate-%s", kind);
    current->clock += work / number(current, name, rate) / 1e6;
    if (says(current, "cuda-wrong", kind)) ((char *) result)[bytes - 1] ^= 1;
    return CUDA_SUCCESS;
}

static void find(const char *uuid) {
    for (int index = 0; index < MOST; index++) {
        for (int slot = -1; slot < 7; slot++) {
            struct CUctx_st card = {0};
            sprintf(card.folder, slot < 0 ? "%d" : "%d/mig/%d", index, slot);
            char there[TEXT];
            if (!setting(there, card.folder, ".")) continue;
            if (!setting(card.uuid, card.folder, "uuid")) {
                sprintf(card.uuid, "%s-%08d-%04d-0000-0000-000000000000", slot < 0 ? "GPU" : "MIG", index, slot < 0 ? 0 : slot);
            }
            if (strcmp(card.uuid, uuid) == 0) cards[count++] = card;
        }
    }
}

CUresult cuInit(unsigned flags) {
    NEED(flags == 0, CUDA_ERROR_INVALID_VALUE);
    const char *mask = getenv("CUDA_VISIBLE_DEVICES");
    char order[TEXT], *rest;
    if (!mask) mask = setting(order, ".", "cuda-order");
    char *list = strdup(mask ? mask : "");
    for (char *uuid = strtok_r(list, ",", &rest); uuid; uuid = strtok_r(NULL, ",", &rest)) find(uuid);
    NEED(count > 0, CUDA_ERROR_NO_DEVICE);
    return trouble(cards, __func__);
}

CUresult cuGetErrorString(CUresult code, const char **text) {
    *text = code == 999 ? "unknown error" : code == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : NULL;
    return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGetCount(int *out) {
    NEED(count > 0, CUDA_ERROR_NOT_INITIALIZED);
    *out = count;
    return CUDA_SUCCESS;
}

/* Backwards, so that a caller who does not go by UUID is caught. */
CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    NEED(ordinal >= 0 && ordinal < count, CUDA_ERROR_INVALID_VALUE);
    *device = count - 1 - ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
    const char *digits = cards[device].uuid + 3;
    for (int i = 0; i < 16; i++, digits += 2) {
        digits += *digits == '-';
        sscanf(digits, "%2hhx", (unsigned char *) &uuid->bytes[i]);
    }
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *out, CUdevice_attribute attribute, CUdevice device) {
    int capability = number(&cards[device], "capability", 80);
    switch ((int) attribute) {
        case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *out = 3; break;
        case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: *out = MIB; break;
        case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *out = capability / 10; break;
        case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *out = capability % 10; break;
        default: return CUDA_ERROR_INVALID_VALUE;
    }
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    char entry[TEXT];
    sprintf(entry, "processes/%d", getpid());
    *context = &cards[device];
    put(*context, entry, "2048 100");
    return trouble(*context, __func__);
}

CUresult cuCtxSetCurrent(CUcontext context) {
    NEED(context >= cards && context < cards + count, CUDA_ERROR_INVALID_CONTEXT);
    current = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) {
    ENTER();
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo_v2(size_t *free, size_t *total) {
    ENTER();
    *total = number(current, "cuda-memory", 16) * MIB;
    *free = *total - current->used;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) {
    ENTER();
    NEED(current->used + bytes <= number(current, "cuda-memory", 16) * MIB, CUDA_ERROR_OUT_OF_MEMORY);
    current->used += bytes;
    *address = allocate(current, bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr address) {
    ENTER();
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        if (blocks[i].start == address && blocks[i].context == current) {
            current->used -= blocks[i].bytes;
            free((void *) address);
            memset(&blocks[i], 0, sizeof *blocks);
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemAllocHost_v2(void **address, size_t bytes) {
    ENTER();
    *address = (void *) allocate(NULL, bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemsetD32_v2(CUdeviceptr address, unsigned value, size_t words) {
    ENTER();
    NEED(owns(current, address, 4 * words), CUDA_ERROR_INVALID_VALUE);
    for (size_t i = 0; i < words; i++) ((unsigned *) address)[i] = value;
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr target, const void *source, size_t bytes) {
    ENTER();
    NEED(owns(current, target, bytes), CUDA_ERROR_INVALID_VALUE);
    memcpy((void *) target, source, bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH_v2(void *target, CUdeviceptr source, size_t bytes) {
    ENTER();
    NEED(owns(current, source, bytes), CUDA_ERROR_INVALID_VALUE);
    memcpy(target, (void *) source, bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr target, const void *source, size_t bytes, CUstream stream) {
    ENTER();
    NEED(!stream && owns(NULL, (CUdeviceptr) source, bytes), CUDA_ERROR_INVALID_VALUE);
    TRY(cuMemcpyHtoD_v2(target, source, bytes));
    return spend("host", 25, bytes, target, bytes);
}

CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer) {
    *can = device != peer && number(&cards[device], "peer-access", 1) && number(&cards[peer], "peer-access", 1);
    return CUDA_SUCCESS;
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
    ENTER();
    int can;
    cuDeviceCanAccessPeer(&can, current - cards, peer - cards);
    NEED(flags == 0, CUDA_ERROR_INVALID_VALUE);
    NEED(can, CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
    NEED(!current->opened[peer - cards], CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
    current->opened[peer - cards] = 1;
    return CUDA_SUCCESS;
}

CUresult cuCtxDisablePeerAccess(CUcontext peer) {
    ENTER();
    NEED(current->opened[peer - cards], CUDA_ERROR_PEER_ACCESS_NOT_ENABLED);
    current->opened[peer - cards] = 0;
    return CUDA_SUCCESS;
}

CUresult cuMemcpyPeerAsync(CUdeviceptr target, CUcontext to, CUdeviceptr source, CUcontext from, size_t bytes, CUstream stream) {
    ENTER();
    NEED(!stream && owns(to, target, bytes) && owns(from, source, bytes), CUDA_ERROR_INVALID_VALUE);
    memcpy((void *) target, (void *) source, bytes);
    return from->opened[to - cards] ? spend("peer", 200, bytes, target, bytes) : spend("staged", 10, bytes, target, bytes);
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned options, CUjit_option *names, void **values) {
    ENTER();
    const char *target = strstr(image, ".target sm_");
    if (!target || atoi(target + 11) > number(current, "capability", 80)) {
        char *log = NULL;
        size_t room = 0;
        for (unsigned i = 0; i < options; i++) {
            if (names[i] == CU_JIT_ERROR_LOG_BUFFER) log = values[i];
            if (names[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) room = (size_t) values[i];
        }
        snprintf(log, room, "the module's target is newer than the device\n");
        return CUDA_ERROR_INVALID_PTX;
    }
    *module = malloc(sizeof **module);
    (*module)->text = strdup(image);
    return CUDA_SUCCESS;
}

/* The depth is the number of products that an instruction adds to a sum, and 0 for the copy. */
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    ENTER();
    char entry[TEXT];
    snprintf(entry, sizeof entry, ".entry %s(", name);
    NEED(strstr(module->text, entry), CUDA_ERROR_NOT_FOUND);
    CUfunction found = *function = calloc(1, sizeof **function);
    const char *shape = strstr(module->text, "m16n8k"), *opcode = shape ? "mma.sync" : "fma.rn";
    for (const char *at = module->text; (at = strstr(at, opcode)); at++) found->instructions++;
    found->depth = shape ? atoi(shape + 6) : found->instructions > 0;
    return CUDA_SUCCESS;
}

/* Element `i` of a lane's operands, which are bf16 at depth 16 and otherwise normal f16 numbers. */
static float half(const uint32_t *operands, int lane, int i, int depth) {
    uint32_t bits = ((const uint16_t *) (operands + lane * LANE_WORDS))[i];
    union { uint32_t bits; float value; } wide = {depth == 16 ? bits << 16 : bits >> 15 << 31 | ((bits & 0x7FFF) + (112 << 10)) << 13};
    return wide.value;
}

static float step(const uint32_t *operands, int lane, int sum, int depth) {
    const float *own = (const float *) operands + lane * LANE_WORDS;
    if (depth == 1) return own[0] * own[4];
    int row = lane / 4 + (sum & 2) * 4, column = lane % 4 * 2 + (sum & 1);
    float total = 0;
    for (int k = 0; k < depth; k++) {
        total += half(operands, row % 8 * 4 + k % 8 / 2, k / 8 * 4 + row / 8 * 2 + k % 2, depth)
            * half(operands, column * 4 + k % 8 / 2, 8 + k / 8 * 2 + k % 2, depth);
    }
    return total;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX, unsigned blockY,
        unsigned blockZ, unsigned shared, CUstream stream, void **parameters, void **extra) {
    ENTER();
    NEED(gridX > 0 && gridY == 1 && gridZ == 1 && blockX <= 1024 && blockY == 1 && blockZ == 1, CUDA_ERROR_INVALID_VALUE);
    NEED(blockX % LANES == 0 && !shared && !stream && !extra, CUDA_ERROR_INVALID_VALUE);
    size_t threads = (size_t) gridX * blockX, bytes = threads * (function->depth ? SUMS * 4 : 16);
    CUdeviceptr target = *(CUdeviceptr *) parameters[0], source = *(CUdeviceptr *) parameters[1];
    NEED(owns(current, target, bytes), CUDA_ERROR_ILLEGAL_ADDRESS);
    NEED(owns(current, source, function->depth ? LANES * LANE_WORDS * 4 : bytes), CUDA_ERROR_ILLEGAL_ADDRESS);
    if (!function->depth) {
        memcpy((void *) target, (void *) source, bytes);
        return spend("memory", 1500, 2.0 * bytes, target, bytes);
    }
    int matrices = function->depth > 1;
    double issued = (double) *(uint64_t *) parameters[2] * function->instructions;
    float warp[LANES * SUMS];
    for (int i = 0; i < LANES * SUMS; i++) {
        warp[i] = ((float *) source)[i / SUMS * LANE_WORDS + 8 + i % SUMS]
            + issued / (matrices ? SUMS / 4 : SUMS) * step((uint32_t *) source, i / SUMS, i % SUMS, function->depth);
    }
    for (size_t at = 0; at < bytes; at += sizeof warp) memcpy((char *) target + at, warp, sizeof warp);
    return matrices ? spend("tensor", 300000, threads / LANES * issued * 2 * 16 * 8 * function->depth, target, bytes)
        : spend("fp32", 19500, threads * issued * 2, target, bytes);
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
    ENTER();
    NEED(flags == 0, CUDA_ERROR_INVALID_VALUE);
    *event = calloc(1, sizeof **event);
    (*event)->context = current;
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    ENTER();
    NEED(!stream && event->context == current, CUDA_ERROR_INVALID_HANDLE);
    event->at = current->clock;
    event->finished = 0;
    return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event) {
    ENTER();
    event->finished = 1;
    return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float *millis, CUevent start, CUevent end) {
    ENTER();
    NEED(end->finished, CUDA_ERROR_NOT_READY);
    *millis = end->at - start->at;
    return CUDA_SUCCESS;
}

#ifndef BEFORE_570
/* A process uses CUDA if a visible card lists it in processes/, or keeps its entry in checkpointed/. */

static const char *entry_of(char *out, CUcontext card, const char *folder, int pid) {
    char name[TEXT];
    sprintf(name, "%s/%d", folder, pid);
    return setting(out, card->folder, name);
}

/* The first line of a file in /proc/PID. Empty if the process is gone. */
static const char *of_process(char *out, int pid, const char *name) {
    char file[TEXT];
    sprintf(file, "/proc/%d/%s", pid, name);
    FILE *in = fopen(file, "re");
    if (!in || !fgets(out, TEXT, in)) *out = 0;
    if (in) fclose(in);
    return out;
}

static char run_state(int pid) {
    char stat[TEXT];
    const char *end = strrchr(of_process(stat, pid, "stat"), ')');
    return end ? end[2] : 'X';
}

static void path_of(char *out, CUcontext card, const char *folder, int pid) {
    int length = sprintf(out, "%s/%s/%s", getenv("STANDIN_GPUS"), card->folder, folder);
    mkdir(out, 0777);
    sprintf(out + length, "/%d", pid);
}

static void move(int pid, const char *from, const char *to) {
    for (CUcontext card = cards; card < cards + count; card++) {
        char old[PATH_MAX], new[PATH_MAX];
        path_of(old, card, from, pid);
        path_of(new, card, to, pid);
        rename(old, new);
    }
}

static int state_of(int pid) {
    char value[TEXT];
    return entry_of(value, cards, "states", pid) ? atoi(value) : CU_PROCESS_STATE_RUNNING;
}

static CUresult become(int pid, int state) {
    char file[PATH_MAX], name[TEXT], value[TEXT];
    path_of(file, cards, "states", pid);
    sprintf(name, "states/%d", pid);
    sprintf(value, "%d", state);
    put(cards, name, value);
    if (state == CU_PROCESS_STATE_RUNNING) unlink(file);
    return CUDA_SUCCESS;
}

/* A thread of the process does the work, so a call waits for as long as that is stopped. */
static CUresult reach(int pid, const char *function) {
    NEED(count > 0, CUDA_ERROR_NOT_INITIALIZED);
    NEED(run_state(pid) != 'X', CUDA_ERROR_OPERATING_SYSTEM);
    char value[TEXT];
    int found = 0;
    for (CUcontext card = cards; card < cards + count; card++) {
        found |= entry_of(value, card, "processes", pid) || entry_of(value, card, "checkpointed", pid);
    }
    NEED(found && run_state(pid) != 'Z', CUDA_ERROR_NOT_INITIALIZED);
    while (run_state(pid) == 'T') usleep(20000);
    return trouble(cards, function);
}

static CUresult begin(int pid, const char *function, int state, const void *arguments, size_t used) {
    TRY(reach(pid, function));
    for (size_t i = used; arguments && i < 64; i++) NEED(((const char *) arguments)[i] == 0, CUDA_ERROR_INVALID_VALUE);
    return state_of(pid) == state ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_STATE;
}

static double free_mebibytes(CUcontext card) {
    char folder[PATH_MAX], value[TEXT];
    double left = number(card, "memory", 81920) - number(card, "used", 0) - number(card, "reserved", 0);
    sprintf(folder, "%s/%s/processes", getenv("STANDIN_GPUS"), card->folder);
    DIR *listing = opendir(folder);
    for (struct dirent *each; listing && (each = readdir(listing));) {
        int pid = atoi(each->d_name);
        if (!strchr("XZ", run_state(pid)) && entry_of(value, card, "processes", pid)) left -= atof(value);
    }
    if (listing) closedir(listing);
    return left;
}

CUresult cuCheckpointProcessGetRestoreThreadId(int pid, int *thread) {
    TRY(reach(pid, __func__));
    *thread = pid;
    return CUDA_SUCCESS;
}

CUresult cuCheckpointProcessGetState(int pid, CUprocessState *state) {
    TRY(reach(pid, __func__));
    *state = state_of(pid);
    return CUDA_SUCCESS;
}

CUresult cuCheckpointProcessLock(int pid, CUcheckpointLockArgs *arguments) {
    TRY(begin(pid, __func__, CU_PROCESS_STATE_RUNNING, arguments, 4));
    return become(pid, CU_PROCESS_STATE_LOCKED);
}

/* A process with "nccl" in its name does not survive the attempt. */
CUresult cuCheckpointProcessCheckpoint(int pid, CUcheckpointCheckpointArgs *arguments) {
    TRY(begin(pid, __func__, CU_PROCESS_STATE_LOCKED, arguments, 0));
    char name[TEXT];
    if (strstr(of_process(name, pid, "comm"), "nccl")) {
        kill(pid, SIGKILL);
        return CUDA_ERROR_NOT_SUPPORTED;
    }
    move(pid, "processes", "checkpointed");
    return become(pid, CU_PROCESS_STATE_CHECKPOINTED);
}

/* One that runs out of memory cannot be repeated. */
CUresult cuCheckpointProcessRestore(int pid, CUcheckpointRestoreArgs *arguments) {
    NEED(state_of(pid) != CU_PROCESS_STATE_FAILED, CUDA_ERROR_OPERATING_SYSTEM);
    TRY(begin(pid, __func__, CU_PROCESS_STATE_CHECKPOINTED, arguments, 0));
    for (CUcontext card = cards; card < cards + count; card++) {
        char value[TEXT];
        if (entry_of(value, card, "checkpointed", pid) && atof(value) > free_mebibytes(card)) {
            become(pid, CU_PROCESS_STATE_FAILED);
            return CUDA_ERROR_OUT_OF_MEMORY;
        }
    }
    move(pid, "checkpointed", "processes");
    return become(pid, CU_PROCESS_STATE_LOCKED);
}

CUresult cuCheckpointProcessUnlock(int pid, CUcheckpointUnlockArgs *arguments) {
    TRY(begin(pid, __func__, CU_PROCESS_STATE_LOCKED, arguments, 0));
    return become(pid, CU_PROCESS_STATE_RUNNING);
}
#endif
