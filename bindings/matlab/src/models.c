/* The live models. M-code holds keys and never pointers. A key contains the model's file, so one
 * that this table does not know, as after the gateway was unloaded, is simply loaded again. */
#include "gateway.h"
#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifdef _WIN32
#include <process.h>
#else
#include <unistd.h>
#endif

/* The nonce tells this load of the gateway from any other, in this process or not. */
typedef struct {
  uint64_t nonce, number;
} model_id;

typedef struct slot {
  model_id id;
  gp_model *model;
  struct slot *next;
} slot;

enum { BUCKETS = 1024 };
static slot *buckets[BUCKETS];
static size_t live;

static model_id new_id(void) {
  static model_id last;
  if (!last.number++) {
    last.nonce = ((uint64_t)time(NULL) * 1000000 + (uint64_t)clock()) ^ (uint64_t)getpid() << 40;
  }
  return last;
}

static model_id id_in_key(const mxArray *key) {
  model_id id;
  if (!mxIsUint8(key) || mxGetNumberOfElements(key) < sizeof id) {
    fail("input", "%s", "this is not a fitted model: make one with gpemu.fit or gpemu.loadModel");
  }
  memcpy(&id, mxGetData(key), sizeof id);
  return id;
}

/* The link that points to the slot of an id, or else the null link at the end of its chain. */
static slot **link_to(model_id id) {
  slot **link = &buckets[id.number % BUCKETS];
  while (*link && memcmp(&(*link)->id, &id, sizeof id)) link = &(*link)->next;
  return link;
}

static void insert(model_id id, gp_model *model) {
  slot *added = malloc(sizeof *added);
  if (!added) {
    gp_free(model);
    fail("too_large", "%s", "memory ran out");
  }
  *added = (slot){id, model, NULL};
  *link_to(id) = added;
  /* The lock keeps the factorisations through `clear functions`. */
  if (!live++) mexLock();
}

static void unlink_slot(slot **link) {
  slot *removed = *link;
  *link = removed->next;
  gp_free(removed->model);
  free(removed);
  live--;
}

mxArray *keep_model(gp_model *model) {
  model_id id = new_id();
  uint8_t *bytes;
  size_t size;
  gp_status status = gp_to_bytes(model, &bytes, &size);
  if (status) gp_free(model);
  check(status);
  mxArray *key = mxCreateUninitNumericMatrix(1, sizeof id + size, mxUINT8_CLASS, mxREAL);
  memcpy(mxGetData(key), &id, sizeof id);
  memcpy((uint8_t *)mxGetData(key) + sizeof id, bytes, size);
  gp_bytes_free(bytes, size);
  insert(id, model);
  return key;
}

const gp_model *find_model(const mxArray *key) {
  model_id id = id_in_key(key);
  const slot *found = *link_to(id);
  if (found) return found->model;
  gp_model *model;
  const uint8_t *file = (const uint8_t *)mxGetData(key) + sizeof id;
  check(gp_from_bytes(file, mxGetNumberOfElements(key) - sizeof id, &model));
  insert(id, model);
  return model;
}

mxArray *file_in_key(const mxArray *key) {
  model_id id = id_in_key(key);
  size_t size = mxGetNumberOfElements(key) - sizeof id;
  mxArray *file = mxCreateNumericMatrix(1, size, mxUINT8_CLASS, mxREAL);
  if (size) memcpy(mxGetData(file), (const uint8_t *)mxGetData(key) + sizeof id, size);
  return file;
}

void release_model(const mxArray *key) {
  slot **link = link_to(id_in_key(key));
  if (!*link) return;
  unlink_slot(link);
  if (!live && mexIsLocked()) mexUnlock();
}

void release_all_models(void) {
  for (size_t i = 0; i < BUCKETS; i++) {
    while (buckets[i]) unlink_slot(&buckets[i]);
  }
}

size_t live_models(void) { return live; }
