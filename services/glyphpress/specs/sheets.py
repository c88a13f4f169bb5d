"""The printed sheets. People keep these, so a sheet never changes: a new one gets a new number.

Lengths are in millimetres from the top left of the printed area, which fits A4 and Letter.
"""

import string

WIDTH, HEIGHT = 184, 256
COLUMNS, ROWS = 8, 10
BOX = 18
MARKER = 10
# Sheet n has markers 4n to 4n + 3 of ArUco's 5 x 5 dictionary, with these top left corners.
MARKERS = ((0, 0), (WIDTH - MARKER, 0), (WIDTH - MARKER, HEIGHT - MARKER), (0, HEIGHT - MARKER))
BOXES = tuple(
    (2.5 + 23 * column, 15.5 + 23.2 * row) for row in range(ROWS) for column in range(COLUMNS)
)

_SIGNS = string.digits + ".,?!:'()-~"
_WIDE_SIGNS = string.digits + "、。，？！「」（）："

# Hangul: all 67 jamo, and beyond that the most pairings of a jamo with a layout. Han: the common,
# simple characters that show most of their set's components.
SHEETS = (
    string.ascii_uppercase + string.ascii_lowercase + _SIGNS + '";/&@%+=',
    "걘건굻귀꼍꽜꿇낼녘늙늬닯돐된땋뙤랖렇룹맺몃몫뱉벰봬붇빪뿅섀솎"
    "숴싣쏀씜악얹없웹윷읊쟎젊줴증쫓쫘찢챦츄칡케퀵탸톺퉜폘표핥홅횃" + _SIGNS,
    "ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩαβγδεζηθικλμνξοπρσςτυφχψω" + _SIGNS,
    "АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯабвгдежзиклмнопрстуфхцчшщъыьэюя" + _SIGNS[:18],
    "あいうえおかきくけこさしすせそたちつてとなにぬねの"
    "はひふへほまみむめもやゆよらりるれろわをんがぱ" + _WIDE_SIGNS,
    "アイウエオカキクケコサシスセソタチツテトナニヌネノ"
    "ハヒフヘホマミムメモヤユヨラリルレロワヲンガパー",
    "倘候凤制刷卤味壮夏孙宴巧庚弹彬得态惭承捏敢斌楞榷沦渔点烛狙甩"
    "痒盏眯碧祟秽突筐细翌育苏菏衷褂视许贬趋蹈辽郑配钥闯零靶顾饮鸣" + _WIDE_SIGNS,
    "冷刷勒厚受咿外奔妊寤巷庶得急戟扈承拆敢於歧涅爻牝狙甩疢盜睏短"
    "碧禎稈窒竹筐細罔罹翌育腴芟茉蚓袱訕趴迷酊鋇閤陣霑項飴首馬魚鳥" + _WIDE_SIGNS,
    "候初制助匹厨味善図壱夏外奔姉孔宍幹弦彩急怪房承拡敢歯派煩状狂"
    "痕碧禎稚窟竹竺細署翌肴脊茂萌虹街規訴路辿酢針関陣霜飴馬魚鳥黒" + _WIDE_SIGNS,
)
FOR_CHARSET = {
    "ascii": (0,),
    "latin": (0,),
    "vietnamese": (0,),
    "hangul-2350": (1,),
    "hangul": (1,),
    "greek": (2,),
    "cyrillic": (3,),
    "kana": (4, 5),
    "gb2312": (6,),
    "big5": (7,),
    "jis": (8, 4, 5),
}
