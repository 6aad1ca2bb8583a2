/* Moved. */
#include "hist/hist.h"
