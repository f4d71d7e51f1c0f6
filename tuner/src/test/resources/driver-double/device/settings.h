// The environment variables that README.md lists. They are read at each use, so a test may change them as it goes.
#pragma once

/** Of the variable HONE_DOUBLE_ and then the name. */
const char *textSetting(const char *name, const char *otherwise);
long numberSetting(const char *name, long otherwise);

/** Of a setting that has a number for each device, with commas between. It is 0 for a device past the last. */
long deviceSetting(const char *name, int device);

/** Counts a call, and returns the code with which it must fail, or 0. */
int plantedFailure(const char *call);

void logCall(const char *call, const char *details, int result);
