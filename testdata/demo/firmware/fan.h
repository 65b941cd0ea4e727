// 机箱允许的最高温度，单位是摄氏度
#define FAN_LIMIT 70

int read_celsius(void); // 读取传感器的当前数值
void fan_toggle(void);  // 切换风扇的工作状态
