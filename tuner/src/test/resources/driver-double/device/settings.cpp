#include "settings.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

const char *textSetting(const char *name, const char *otherwise) {
    const char *text = getenv((std::string("HONE_DOUBLE_") + name).c_str());
    return text ? text : otherwise;
}

long numberSetting(const char *name, long otherwise) {
    const char *text = textSetting(name, nullptr);
    return text ? atol(text) : otherwise;
}

long deviceSetting(const char *name, int device) {
    const char *rest = textSetting(name, "");
    for (; device > 0; device--) rest += strcspn(rest, ","), rest += *rest != 0;
    return atol(rest);
}

int plantedFailure(const char *call) {
    static std::map<const char *, int> counts;
    int count = ++counts[call];
    for (const char *rest = textSetting("FAIL", ""); *rest; rest += strcspn(rest, ","), rest += *rest != 0) {
        char name[64];
        int code, turn = count;
        if (sscanf(rest, "%63[^:]:%d:%d", name, &code, &turn) >= 2 && !strcmp(name, call) && turn == count) return code;
    }
    return 0;
}

void logCall(const char *call, const char *details, int result) {
    const char *path = textSetting("LOG", nullptr);
    if (FILE *log = path ? fopen(path, "a") : nullptr) {
        fprintf(log, "%s%s -> %d\n", call, details, result);
        fclose(log);
    }
}
