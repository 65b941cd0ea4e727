// 风扇控制
#include "fan.h"

// 每秒检查一次温度，太热的时候打开风扇
void fan_tick(void)
{
    if (read_celsius() > FAN_LIMIT)
        fan_toggle();
}
